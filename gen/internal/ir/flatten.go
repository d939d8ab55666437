package ir

import "slices"

// permuteBytes is the reach of one shuffle instruction on both architectures.
const permuteBytes = 16

// Flatten rewrites an op whose fields all follow one formula, such as a complex
// sum or a 2x2 product, as an op of one field. Vector code then need not take
// the elements apart. One element of op is scale elements of the result.
// Any other op comes back unchanged.
func Flatten(op Op) (flat Op, scale int) {
	fields := op.In.Fields
	if len(fields) == 1 || op.In.Storage != Whole || !op.In.dense() {
		return op, 1
	}
	m := merger{done: map[[MaxFields]*Node]*Node{}}
	result := m.merge(op.Results)
	if result == nil || m.permutes && (permuteBytes%op.In.Size() != 0 || op.In.IsRecord()) {
		return op, 1
	}
	element, scale := Scalar(fields[0].Type), len(fields)
	if op.In.IsRecord() {
		element = Record(element.GoType, element.Lane, element.Fields)
	}
	if m.permutes {
		element.Lane, scale = op.In.Size(), 1
	}
	return Op{Name: op.Name, In: element, Out: element, Results: []*Node{result}, Commutative: op.Commutative}, scale
}

// Interchangeable reports whether so many fields, from the first on, follow one formula, each from
// itself alone, and no other field depends on them. It then does not matter which lane has which.
func (op Op) Interchangeable(first, fields int) bool {
	m := merger{done: map[[MaxFields]*Node]*Node{}, first: first}
	if m.merge(op.Results[first:first+fields]) == nil || m.permutes {
		return false
	}
	others := Op{Results: slices.Concat(op.Results[:first], op.Results[first+fields:])}
	return !slices.ContainsFunc(others.Nodes(), func(n *Node) bool {
		return (n.Code == Left || n.Code == Right) && first <= int(n.Imm) && int(n.Imm) < first+fields
	})
}

type merger struct {
	Builder
	done     map[[MaxFields]*Node]*Node
	first    int // the field that the first of the nodes is
	permutes bool
}

// merge returns the node that computes nodes[i] in field i, or nil if their shapes differ.
func (m *merger) merge(nodes []*Node) *Node {
	var key [MaxFields]*Node
	copy(key[:], nodes)
	if _, ok := m.done[key]; !ok {
		m.done[key] = m.mergeNew(nodes)
	}
	return m.done[key]
}

func (m *merger) mergeNew(nodes []*Node) *Node {
	merged := *nodes[0]
	isInput := merged.Code == Left || merged.Code == Right
	for _, n := range nodes {
		if n.Code != merged.Code || n.Type != merged.Type || n.Imm != merged.Imm && !isInput {
			return nil
		}
	}
	if isInput {
		return m.mergeInputs(nodes)
	}
	for i := range merged.Operands() {
		args := make([]*Node, len(nodes))
		for field, n := range nodes {
			args[field] = n.Args[i]
		}
		if merged.Args[i] = m.merge(args); merged.Args[i] == nil {
			return nil
		}
	}
	return m.intern(merged)
}

func (m *merger) mergeInputs(inputs []*Node) *Node {
	whole := m.intern(Node{Code: inputs[0].Code, Type: inputs[0].Type})
	pattern, moves := make([]byte, len(inputs)), false
	for field, n := range inputs {
		pattern[field] = byte(n.Imm)
		moves = moves || int(n.Imm) != m.first+field
	}
	if !moves {
		return whole
	}
	m.permutes = true
	return m.intern(Node{Code: Permute, Type: whole.Type, Args: [3]*Node{whole}, Pattern: string(pattern)})
}
