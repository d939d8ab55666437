package lower

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"

	"github.com/allfold/allfold/gen/internal/ir"
)

const maxFields = 4

// sizes are those of the machines that have assembly.
var sizes = types.SizesFor("gc", "amd64")

func number(t types.Type) (lane ir.Type, ok bool) {
	basic, ok := t.Underlying().(*types.Basic)
	switch {
	case !ok || basic.Info()&types.IsUntyped != 0:
	case basic.Info()&types.IsUnsigned != 0:
		return ir.Type{Kind: ir.Uint, Size: int(sizes.Sizeof(t))}, true
	case basic.Info()&types.IsInteger != 0:
		return ir.Type{Kind: ir.Int, Size: int(sizes.Sizeof(t))}, true
	case basic.Info()&types.IsFloat != 0:
		return ir.Type{Kind: ir.Float, Size: int(sizes.Sizeof(t))}, true
	}
	return ir.Type{}, false
}

// fieldsOf returns the types of a small struct's or array's fields, or else t itself.
func fieldsOf(t types.Type) (fields []types.Type, selectors []string) {
	switch u := t.Underlying().(type) {
	case *types.Struct:
		for f := range u.Fields() {
			fields, selectors = append(fields, f.Type()), append(selectors, "."+f.Name())
		}
	case *types.Array:
		for i := range min(u.Len(), maxFields+1) {
			fields, selectors = append(fields, u.Elem()), append(selectors, fmt.Sprintf("[%d]", i))
		}
	}
	if len(fields) == 0 || len(fields) > maxFields {
		return []types.Type{t}, []string{""}
	}
	return fields, selectors
}

// WordSized reports whether the fields of an element type are as wide as the machine's word.
func WordSized(t types.Type) bool {
	fields, _ := fieldsOf(t)
	return slices.ContainsFunc(fields, func(f types.Type) bool {
		basic, ok := f.Underlying().(*types.Basic)
		return ok && (basic.Kind() == types.Int || basic.Kind() == types.Uint || basic.Kind() == types.Uintptr)
	})
}

func (l *lowerer) element(at ast.Node, t types.Type, pkg *types.Package) ir.Element {
	e := ir.Element{GoType: types.TypeString(t, l.qualify)}
	fields, selectors := fieldsOf(t)
	for i, f := range fields {
		lane, ok := number(f)
		if !ok || !types.Identical(f.Underlying(), fields[0].Underlying()) {
			fail(at, "the element type %s is not supported: want an integer or a float, or a struct or array of up to %d of one such type", e.GoType, maxFields)
		}
		if s, ok := t.Underlying().(*types.Struct); ok && (s.Field(i).Name() == "_" || !s.Field(i).Exported() && s.Field(i).Pkg() != pkg) {
			fail(at, "the element type %s is not supported: its field %s is out of reach", e.GoType, s.Field(i).Name())
		}
		l.lane, e.Lane = lane, lane.Size
		e.Fields = append(e.Fields, ir.Field{Type: lane, GoType: types.TypeString(f, l.qualify), Selector: selectors[i]})
	}
	return e
}

// lanes returns the type of each lane of a value. They must be as wide as the element's.
func (l *lowerer) lanes(at ast.Node, t types.Type) (lanes []ir.Type) {
	fields, _ := fieldsOf(t)
	for _, f := range fields {
		lane, ok := number(f)
		if basic, isBasic := f.Underlying().(*types.Basic); isBasic && basic.Info()&types.IsBoolean != 0 {
			lane, ok = l.lane.As(ir.Mask), true
		}
		if !ok || lane.Size != l.lane.Size {
			fail(at, "a value of type %s is not supported in an op on %v", types.TypeString(t, l.qualify), l.lane)
		}
		lanes = append(lanes, lane)
	}
	return lanes
}

func (l *lowerer) zero(at ast.Node, t types.Type) (v value) {
	for _, lane := range l.lanes(at, t) {
		v = append(v, l.Const(lane, 0))
	}
	return v
}
