// Package v1 is named like a local of a portable twin.
package v1

type (
	Level  int32
	hidden float32
)

// A Reading has a field whose type no other package can write.
type Reading struct {
	Level Level
	Peak  hidden
}
