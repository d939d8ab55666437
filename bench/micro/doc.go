// Package micro holds Go benchmarks of the kernels beside plain loops and other
// packages. Compare them with: benchstat -col /by
package micro
