// Package force lets a test take a path that the runtime would choose from the hardware or by timing.
// None of those choices changes a result. A test sets them before any rank starts, alike on all.
package force

// A Choice is whether a path is taken. The zero value leaves it to the runtime.
type Choice struct{ forced, taken bool }

// Set forces c.
func (c *Choice) Set(taken bool) { *c = Choice{true, taken} }

// Or returns the forced choice, or else the runtime's own.
func (c Choice) Or(own bool) bool { return c.taken || own && !c.forced }

// The choices.
var (
	// Oversubscribed is the way that ranks wait and share work when they outnumber the CPUs.
	Oversubscribed Choice
	// StreamedResults writes results past the caches.
	StreamedResults Choice
	// StringMoves copies between cores with a string move, rather than a vector loop.
	StringMoves Choice
	// SingleCopy has a collective on goroutines read its peers' buffers where they lie, rather than through the rings.
	SingleCopy Choice
)

// All has each choice by its name.
var All = map[string]*Choice{
	"Oversubscribed":  &Oversubscribed,
	"StreamedResults": &StreamedResults,
	"StringMoves":     &StringMoves,
	"SingleCopy":      &SingleCopy,
}
