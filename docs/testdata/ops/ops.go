package ops

// Snippet: opgen.md WelfordOp

// Snippet: opgen.md ResidueOp
func addResidues(l, r uint32) uint32 { return (l + r) % 1009 }
