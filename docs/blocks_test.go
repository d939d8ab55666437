// Package docs_test runs the manual's snippets and commands as a user would, in a module of its own.
package docs_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// A block is fenced code on a page.
type block struct{ page, language, text string }

var fence = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func pages() []string {
	all, _ := filepath.Glob("*.md")
	return append(all, "../README.md")
}

func blocks(t *testing.T) (all []block) {
	for _, page := range pages() {
		for _, m := range fence.FindAllStringSubmatch(read(t, page), -1) {
			all = append(all, block{filepath.Base(page), m[1], m[2]})
		}
	}
	return all
}

// find returns the one block that a reference names: its page, a space, and some of its text.
func find(t *testing.T, reference string) block {
	t.Helper()
	page, part, _ := strings.Cut(reference, " ")
	var found []block
	for _, b := range blocks(t) {
		if b.page == page && strings.Contains(b.text, part) {
			found = append(found, b)
		}
	}
	if len(found) != 1 {
		t.Fatalf("%d blocks of %s have %q; want one", len(found), page, part)
	}
	return found[0]
}

// In the programs under testdata, a line "// Snippet: REFERENCE" stands for a block.
var marker = regexp.MustCompile(`(?m)^\t*// Snippet: (.*)\n(?:package main\n)?`)

func TestEveryBlockIsRun(t *testing.T) {
	run := map[block]bool{}
	programs, _ := filepath.Glob("testdata/*/*.go")
	for _, path := range programs {
		for _, m := range marker.FindAllStringSubmatch(read(t, path), -1) {
			run[find(t, m[1])] = true
		}
	}
	for _, c := range commands {
		run[find(t, c.reference)] = true
	}
	for _, b := range blocks(t) {
		// The others are pictures, messages and manifests.
		if (b.language == "go" || b.language == "sh" || b.language == "console") && !run[b] {
			t.Errorf("%s: no test runs\n%s", b.page, b.text)
		}
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	link, punctuation := regexp.MustCompile(`\]\(([^):#]*)#?([^):]*)\)`), regexp.MustCompile(`[^\w #\n-]`)
	for _, page := range pages() {
		prose := regexp.MustCompile("`[^`\n]*`").ReplaceAllString(fence.ReplaceAllString(read(t, page), ""), "")
		for _, m := range link.FindAllStringSubmatch(prose, -1) {
			target := page
			if m[1] != "" {
				target = filepath.Join(filepath.Dir(page), m[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if m[2] != "" {
				anchors := strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(read(t, target)), ""), " ", "-")
				if !strings.Contains(anchors, "#-"+m[2]+"\n") {
					t.Errorf("%s: %s has no heading for #%s", page, target, m[2])
				}
			}
		}
	}
}
