// Snippet: README.md package main
package main
