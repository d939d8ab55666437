package progress

// Engine returns the engine that op runs on.
func (op *Op) Engine() *Engine { return op.engine }
