package lower

import (
	"go/ast"
	"slices"

	"github.com/allfold/allfold/gen/internal/ir"
)

// A value is the scalars of a Go value, in the order of their declaration.
// A bool is a mask, a half is its bits, and a pointer is a constant address.
type value []*ir.Node

// A state is what some of the lanes know at one point of the function.
type state struct {
	path   *path
	memory []*ir.Node // every variable's scalars, by address; nil where not declared
}

// A path is the conditions under which lanes reach a state, the latest first.
type path struct {
	condition *ir.Node
	parent    *path
	depth     int
}

func (p *path) and(condition *ir.Node) *path { return &path{condition, p, p.depth + 1} }

const (
	// scalarsPerStep is how much memory is copied or merged in the time of a step.
	scalarsPerStep = 128
	// scalarsPerDeclaration is how much new memory counts as a step, since it is never freed.
	scalarsPerDeclaration = 16
)

// declare gives v an address that was never used, so a pointer may outlive its call. 0 is nil.
func (l *lowerer) declare(v value) (address int) {
	address = l.allocated + 1
	l.allocated += len(v)
	l.steps += (len(v) + address - len(l.now.memory)) / scalarsPerDeclaration
	l.now.memory = append(l.now.memory, make(value, address-len(l.now.memory))...)
	l.now.memory = append(l.now.memory, v...)
	return address
}

func (l *lowerer) load(address, count int) value {
	return slices.Clone(l.now.memory[address : address+count])
}

func (l *lowerer) store(address int, v value) { copy(l.now.memory[address:], v) }

// split goes on with the lanes where the condition holds, and returns the others. Either may be nil.
func (l *lowerer) split(at ast.Node, condition *ir.Node) (others *state) {
	switch {
	case condition.Code != ir.Const:
		l.spend(at, len(l.now.memory)/scalarsPerStep)
		others = &state{l.now.path.and(l.not(condition)), slices.Clone(l.now.memory)}
		l.now.path = l.now.path.and(condition)
	case condition.Imm == 0:
		others, l.now = l.now, nil
	}
	return others
}

// join adds the lanes of states that left earlier. Merging the latest first makes a chain of selects.
func (l *lowerer) join(at ast.Node, earlier ...*state) {
	for _, s := range slices.Backward(earlier) {
		switch {
		case l.now == nil:
			l.now = s
		case s != nil:
			l.merge(at, s)
		}
	}
}

func (l *lowerer) merge(at ast.Node, other *state) {
	// Only the conditions since the paths parted tell the states apart.
	theirs, ours := l.truth(true), l.truth(true)
	p, q := other.path, l.now.path
	for p != q {
		l.spend(at, 1)
		if p.depth > q.depth {
			theirs, p = l.binary(ir.And, p.condition, theirs), p.parent
		} else {
			ours, q = l.binary(ir.And, q.condition, ours), q.parent
		}
	}
	isTheirs := theirs
	if l.now.path.depth < other.path.depth {
		isTheirs = l.not(ours)
	}
	l.now.path = p
	if either := l.binary(ir.Or, theirs, ours); either.Code != ir.Const {
		l.now.path = p.and(either)
	}
	memory := append(l.now.memory, make(value, max(0, len(other.memory)-len(l.now.memory)))...)
	l.spend(at, len(memory)/scalarsPerStep)
	for address, x := range other.memory {
		switch y := memory[address]; {
		case y == nil:
			memory[address] = x
		case x != nil && x != y:
			l.spend(at, 1)
			memory[address] = l.choose(isTheirs, x, y)
		}
	}
	l.now.memory = memory
}

// region runs code whose branches meet again at its end. Unless lanes have
// jumped out of it, the path is then as before, however involved the branches were.
func (l *lowerer) region(run func()) {
	before, waiting := l.now.path, l.waiting
	run()
	if l.now != nil && l.waiting == waiting {
		l.now.path = before
	}
}

// jump sends the current lanes to wait in a list.
func (l *lowerer) jump(list *[]*state) {
	*list, l.now = append(*list, l.now), nil
	l.waiting++
}

// arrive joins the lanes that wait in a list.
func (l *lowerer) arrive(at ast.Node, list *[]*state) {
	l.join(at, *list...)
	l.waiting -= len(*list)
	*list = nil
}
