package kernels

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
)

// These are stored formats, which docs/kernels.md defines. They must not change.

// Format prints h as its float32.
func (h Float16) Format(state fmt.State, verb rune) { formatAs(state, verb, h.Float32()) }

// MarshalText returns the shortest decimal of h's float32, or NaN, +Inf or -Inf.
func (h Float16) MarshalText() ([]byte, error) { return []byte(h.String()), nil }

// UnmarshalText rounds a number to nearest even. It refuses one that overflows.
func (h *Float16) UnmarshalText(text []byte) error { return float16Format.fromText(h, string(text)) }

// MarshalJSON returns h's float32 as a number, or the string "NaN", "+Inf" or "-Inf".
func (h Float16) MarshalJSON() ([]byte, error) { return halfToJSON(h.Float32()) }

// UnmarshalJSON reads a number or a string as [Float16.UnmarshalText] does. It ignores null.
func (h *Float16) UnmarshalJSON(data []byte) error { return float16Format.fromJSON(h, data) }

// MarshalBinary returns the four bytes of h's float32, big-endian.
func (h Float16) MarshalBinary() ([]byte, error) { return halfToBinary(h.Float32()), nil }

// UnmarshalBinary refuses a float32 that no Float16 equals.
func (h *Float16) UnmarshalBinary(data []byte) error { return float16Format.fromBinary(h, data) }

// Format prints h as its float32.
func (h BFloat16) Format(state fmt.State, verb rune) { formatAs(state, verb, h.Float32()) }

// MarshalText returns the shortest decimal of h's float32, or NaN, +Inf or -Inf.
func (h BFloat16) MarshalText() ([]byte, error) { return []byte(h.String()), nil }

// UnmarshalText rounds a number to nearest even. It refuses one that overflows.
func (h *BFloat16) UnmarshalText(text []byte) error { return bfloat16Format.fromText(h, string(text)) }

// MarshalJSON returns h's float32 as a number, or the string "NaN", "+Inf" or "-Inf".
func (h BFloat16) MarshalJSON() ([]byte, error) { return halfToJSON(h.Float32()) }

// UnmarshalJSON reads a number or a string as [BFloat16.UnmarshalText] does. It ignores null.
func (h *BFloat16) UnmarshalJSON(data []byte) error { return bfloat16Format.fromJSON(h, data) }

// MarshalBinary returns the four bytes of h's float32, big-endian.
func (h BFloat16) MarshalBinary() ([]byte, error) { return halfToBinary(h.Float32()), nil }

// UnmarshalBinary refuses a float32 that no BFloat16 equals.
func (h *BFloat16) UnmarshalBinary(data []byte) error { return bfloat16Format.fromBinary(h, data) }

// formatAs prints x under the caller's verb and flags. The verbs for strings get its text, as with any Stringer.
func formatAs[F float32 | float64](state fmt.State, verb rune, x F) {
	if verb == 's' || verb == 'q' {
		fmt.Fprintf(state, fmt.FormatString(state, verb), fmt.Sprint(x))
		return
	}
	fmt.Fprintf(state, fmt.FormatString(state, verb), x)
}

func halfToJSON(x float32) ([]byte, error) {
	if !isFinite(float64(x)) {
		return json.Marshal(fmt.Sprint(x))
	}
	return json.Marshal(x)
}

func halfToBinary(x float32) []byte { return binary.BigEndian.AppendUint32(nil, math.Float32bits(x)) }

type half interface {
	comparable
	Bits() uint16
	Float32() float32
}

// A halfFormat decodes one type of half.
type halfFormat[H half] struct {
	name     string
	round    func(float32) H
	fromBits func(uint16) H
	quietBit uint16 // of a NaN; round sets it
}

var (
	float16Format  = halfFormat[Float16]{"Float16", NewFloat16, Float16FromBits, 0x200}
	bfloat16Format = halfFormat[BFloat16]{"BFloat16", NewBFloat16, BFloat16FromBits, 0x40}
)

func (f *halfFormat[H]) store(dst *H, h H) error {
	if dst == nil {
		return badArgument("the *%s is nil", f.name)
	}
	*dst = h
	return nil
}

func (f *halfFormat[H]) fromText(dst *H, text string) error {
	text = strings.TrimSpace(text)
	x, err := strconv.ParseFloat(text, 32)
	if err != nil {
		return badArgument("%.40q is not a number in the range of a %s", text, f.name)
	}
	if !isFinite(x) {
		return f.store(dst, f.round(float32(x)))
	}
	h := f.round(f.breakTie(float32(x), text))
	if !isFinite(float64(h.Float32())) {
		return badArgument("%.40q overflows a %s", text, f.name)
	}
	return f.store(dst, h)
}

// breakTie moves x toward the text that it was rounded from, if it lies midway between two halves.
// Rounding twice would otherwise take a number that is just off the middle to the wrong side.
func (f *halfFormat[H]) breakTie(x float32, text string) float32 {
	below, above := math.Nextafter32(x, -math.MaxFloat32), math.Nextafter32(x, math.MaxFloat32)
	midway := x != 0 && math.Float32bits(x)%2 == 0 && f.round(below) != f.round(above)
	if !midway {
		return x
	}
	exact, ok := new(big.Rat).SetString(text)
	if !ok {
		return x
	}
	return [...]float32{below, x, above}[1+exact.Cmp(new(big.Rat).SetFloat64(float64(x)))]
}

func (f *halfFormat[H]) fromJSON(dst *H, data []byte) error {
	text := strings.TrimSpace(string(data))
	switch {
	case !json.Valid(data):
		return badArgument("%.40q is not JSON for a %s", data, f.name)
	case text == "null":
		return nil
	case text[0] == '"':
		if err := json.Unmarshal(data, &text); err != nil {
			return badArgument("%.40q is not JSON for a %s: %v", data, f.name, err)
		}
	}
	return f.fromText(dst, text)
}

func (f *halfFormat[H]) fromBinary(dst *H, data []byte) error {
	if len(data) != 4 {
		return badArgument("data has %d bytes; a %s takes 4", len(data), f.name)
	}
	word := binary.BigEndian.Uint32(data)
	nearest := f.round(math.Float32frombits(word))
	signaling := f.fromBits(nearest.Bits() &^ f.quietBit)
	for _, h := range [...]H{nearest, signaling} {
		if math.Float32bits(h.Float32()) == word {
			return f.store(dst, h)
		}
	}
	return badArgument("no %s equals the float32 %v (%#08x)", f.name, math.Float32frombits(word), word)
}
