package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"

	"golang.org/x/exp/constraints"
)

type number interface {
	constraints.Integer | constraints.Float
}

// A term is a piece of Go beside an interpreter for it, which reads variables by number.
type term[T, R any] struct {
	text string
	eval func(variables []T) R
}

// A grammar draws functions over elements of a few fields of type T.
type grammar[T number] struct {
	*rand.Rand
	fields    int
	variables []string
	special   func(g *grammar[T], x, y term[T, T]) term[T, T] // an operation that only this kind of number has
}

func apply[T, X, R any](format string, x, y term[T, X], f func(x, y X) R) term[T, R] {
	return term[T, R]{fmt.Sprintf(format, x.text, y.text), func(v []T) R { return f(x.eval(v), y.eval(v)) }}
}

func constantTerm[T number](c T) term[T, T] {
	return term[T, T]{fmt.Sprint("(", c, ")"), func([]T) T { return c }}
}

func (g *grammar[T]) expression(depth int) term[T, T] {
	if depth == 0 {
		i := g.IntN(len(g.variables))
		return term[T, T]{g.variables[i], func(v []T) T { return v[i] }}
	}
	x, y := g.expression(depth-1), g.expression(g.IntN(depth))
	if g.IntN(6) == 0 {
		y = constantTerm(T(g.IntN(100)) / 4)
	}
	switch g.IntN(9) {
	case 0:
		return apply("(%s + %s)", x, y, func(x, y T) T { return x + y })
	case 1:
		return apply("(%s - %s)", x, y, func(x, y T) T { return x - y })
	case 2:
		return apply("lane(%s * %s)", x, y, func(x, y T) T { return x * y })
	case 3:
		return apply("min(%s, %s)", x, y, func(x, y T) T { return min(x, y) })
	case 4:
		return apply("max(-(%s), %s)", x, y, func(x, y T) T { return max(-x, y) })
	}
	return g.special(g, x, y)
}

func integerOperation[T constraints.Integer](g *grammar[T], x, y term[T, T]) term[T, T] {
	count, divisor := g.IntN(widthOf[T]()), T(g.Uint64()>>g.IntN(64))
	if divisor == 0 {
		divisor = 7
	}
	switch g.IntN(8) {
	case 0:
		return apply("(%s & %s)", x, y, func(x, y T) T { return x & y })
	case 1:
		return apply("(^%s | %s)", x, y, func(x, y T) T { return ^x | y })
	case 2:
		return apply("(%s &^ %s)", x, y, func(x, y T) T { return x &^ y })
	case 3:
		return apply(fmt.Sprintf("(%%s<<%d ^ %%s)", count), x, y, func(x, y T) T { return x<<count ^ y })
	case 4, 5:
		return apply(fmt.Sprintf("(%%s>>%d ^ %%s)", count), x, y, func(x, y T) T { return x>>count ^ y })
	case 6:
		return apply("(%s / %s)", x, constantTerm(divisor), func(x, y T) T { return x / y })
	}
	return apply("(%s %% %s)", x, constantTerm(divisor), func(x, y T) T { return x % y })
}

func widthOf[T constraints.Integer]() (bits int) {
	for x := T(1); x != 0; x <<= 1 {
		bits++
	}
	return bits
}

func floatOperation[T constraints.Float](g *grammar[T], x, y term[T, T]) term[T, T] {
	if g.IntN(2) == 0 {
		return apply("lane(%s / %s)", y, x, func(x, y T) T { return x / y })
	}
	return apply("(lane(math.Sqrt(math.Abs(float64(%s)))) - %s)", x, y, func(x, y T) T { return T(math.Sqrt(math.Abs(float64(x)))) - y })
}

func (g *grammar[T]) condition(depth int) term[T, bool] {
	if depth > 0 {
		x, y := g.condition(depth-1), g.condition(0)
		if g.IntN(2) == 0 {
			return apply("(%s && !%s)", x, y, func(x, y bool) bool { return x && !y })
		}
		return apply("(!%s || %s)", x, y, func(x, y bool) bool { return !x || y })
	}
	i := g.IntN(6)
	return apply("(%s "+[]string{"<", "<=", ">", ">=", "==", "!="}[i]+" %s)", g.expression(g.IntN(2)), g.expression(0),
		func(x, y T) bool { return []bool{x < y, x <= y, x > y, x >= y, x == y, x != y}[i] })
}

// A statement evaluates to the fields that it returns, or to nil.
func (g *grammar[T]) statement(depth int) term[T, []T] {
	if depth == 0 || g.IntN(2) == 0 {
		i, x := g.IntN(len(g.variables)), g.expression(1+g.IntN(2))
		return term[T, []T]{g.variables[i] + " += " + x.text + "\n", func(v []T) []T { v[i] += x.eval(v); return nil }}
	}
	test, yes, no := g.condition(g.IntN(3)), g.block(2, depth-1, g.IntN(2) == 0), g.block(g.IntN(2), depth-1, g.IntN(5) == 0)
	return term[T, []T]{fmt.Sprintf("if %s {\n%s} else {\n%s}\n", test.text, yes.text, no.text), func(v []T) []T {
		if test.eval(v) {
			return yes.eval(v)
		}
		return no.eval(v)
	}}
}

func (g *grammar[T]) block(length, depth int, returns bool) (b term[T, []T]) {
	var statements []term[T, []T]
	for range length {
		statements = append(statements, g.statement(depth))
	}
	if returns {
		statements = append(statements, g.result())
	}
	for _, s := range statements {
		b.text += s.text
	}
	b.eval = func(v []T) (result []T) {
		for i := 0; i < len(statements) && result == nil; i++ {
			result = statements[i].eval(v)
		}
		return result
	}
	return b
}

func (g *grammar[T]) result() term[T, []T] {
	var fields []term[T, T]
	var texts []string
	for range g.fields {
		fields = append(fields, g.expression(g.IntN(3)))
		texts = append(texts, fields[len(fields)-1].text)
	}
	return term[T, []T]{"return element{" + strings.Join(texts, ", ") + "}\n", func(v []T) (result []T) {
		for _, f := range fields {
			result = append(result, f.eval(v))
		}
		return result
	}}
}
