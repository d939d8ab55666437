package lower

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"

	"github.com/allfold/allfold/gen/internal/ir"
)

// maxElementBytes bounds the padding: it is ir.MaxFields of the widest scalar.
const maxElementBytes = 8 * ir.MaxFields

// A scalar is one number or bool of an element.
type scalar struct {
	t        types.Type
	selector string
	offset   int64
}

// element describes t for the back ends, and returns the values of two operands.
func (l *lowerer) element(at ast.Node, t types.Type, qualify types.Qualifier) (e ir.Element, operands value) {
	refuse := func(format string, args ...any) {
		fail(at, "the element type %s is not supported: %s", l.describe(t), fmt.Sprintf(format, args...))
	}
	var scalars []scalar
	var visit func(s scalar)
	visit = func(s scalar) {
		l.spend(at, 1)
		switch u := s.t.Underlying().(type) {
		case *types.Array:
			for i := range u.Len() {
				visit(scalar{u.Elem(), fmt.Sprintf("%s[%d]", s.selector, i), s.offset + i*sizes.Sizeof(u.Elem())})
			}
			return
		case *types.Struct:
			if isHalf(u) {
				break
			}
			for i, offset := range sizes.Offsetsof(slices.Collect(u.Fields())) {
				switch f := u.Field(i); {
				case f.Name() == "_":
				case !f.Exported() && f.Pkg() != l.pkg.Types:
					refuse("its field %s is out of reach", f.Name())
				default:
					visit(scalar{f.Type(), s.selector + "." + f.Name(), s.offset + offset})
				}
			}
			return
		default:
			if _, ok := number(u); !ok && basicInfo(u)&types.IsBoolean == 0 {
				refuse("want integers, floats, halves and bools, in structs and arrays, but found %s", l.describe(s.t))
			}
		}
		if scalars = append(scalars, s); len(scalars) > ir.MaxFields {
			refuse("it has more than %d scalars", ir.MaxFields)
		}
	}
	if visit(scalar{t: t}); len(scalars) == 0 {
		refuse("it is empty")
	}
	if size := sizes.Sizeof(t); size < 0 || size > maxElementBytes {
		refuse("it takes more than %d bytes", maxElementBytes)
	}
	var fields []ir.Field
	for _, s := range scalars {
		fields = append(fields, l.field(s, qualify))
	}
	e = ir.Record(types.TypeString(t, qualify), int(sizes.Sizeof(t)), fields)
	operands = slices.Concat(l.Inputs(ir.Left, e), l.Inputs(ir.Right, e))
	for i, x := range operands {
		if basicInfo(scalars[i%len(scalars)].t)&types.IsBoolean != 0 {
			operands[i] = l.not(l.compare(ir.Equal, x, l.Const(uint8Lane, 0)))
		}
	}
	return e, operands
}

func (l *lowerer) field(s scalar, qualify types.Qualifier) ir.Field {
	lane, isNumber := number(s.t)
	if isHalf(s.t) {
		lane = uint16Lane
	} else if !isNumber {
		lane = uint8Lane
	}
	f := ir.Field{Type: lane, GoType: lane.String(), Selector: s.selector, Offset: int(s.offset), Opaque: !isNumber || !l.canName(s.t)}
	if !f.Opaque {
		f.GoType = types.TypeString(types.Unalias(s.t), qualify)
	}
	return f
}

// canName reports whether the package can surely write t: another's type may be unexported, or internal.
func (l *lowerer) canName(t types.Type) bool {
	named, ok := types.Unalias(t).(*types.Named)
	if !ok {
		return true
	}
	owner := named.Obj().Pkg()
	return named.TypeArgs().Len() == 0 && (owner == l.pkg.Types || named.Obj().Exported() && slices.Contains(l.pkg.Types.Imports(), owner))
}

// stored returns the fields of a result, with its bools as bytes.
func (l *lowerer) stored(v value) []*ir.Node {
	for i, x := range v {
		if x.Type.Kind == ir.Mask {
			v[i] = l.choose(x, l.Const(uint8Lane, 1), l.Const(uint8Lane, 0))
		}
	}
	return v
}
