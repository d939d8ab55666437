package kernels

import (
	"encoding/binary"
	"fmt"
	"math/big"
	"slices"
	"strings"
)

// These are stored formats, which docs/kernels.md defines. They must not change, and do not depend on the limbs.

// An exactClass is the first byte of the binary form.
type exactClass byte

const (
	classZero exactClass = iota
	classPositive
	classNegative
	classPlusInfinity
	classMinusInfinity
	classNaN
)

const (
	// longestExact bounds the bytes of either form. The longest text that is written has under 1,100.
	longestExact = 2048
	// exactBits is the most bits that the limbs hold, without the sign.
	exactBits = digitBits*(limbCount-1) + 63
)

// String formats e as its [Exact.Float64].
func (e Exact) String() string { return fmt.Sprint(e.Float64()) }

// Format prints e as its [Exact.Float64].
func (e Exact) Format(state fmt.State, verb rune) { formatAs(state, verb, e.Float64()) }

// MarshalText returns the whole sum as a hexadecimal float such as -0x1.8p+01, or NaN, +Inf or -Inf.
// In JSON that is a string.
func (e Exact) MarshalText() ([]byte, error) {
	e.carry()
	if e.special != 0 {
		return []byte(e.String()), nil
	}
	sum := new(big.Float).SetInt(e.units())
	return sum.SetMantExp(sum, limbExponent).Append(nil, 'x', -1), nil
}

// UnmarshalText sets e to the sum that [Exact.MarshalText] wrote.
func (e *Exact) UnmarshalText(data []byte) error {
	if len(data) > longestExact {
		return badArgument("the text has %d bytes; an Exact takes at most %d", len(data), longestExact)
	}
	text := strings.ToLower(strings.TrimSpace(string(data)))
	switch text {
	case "nan":
		return e.set(Exact{special: notANumber})
	case "+inf", "inf":
		return e.set(Exact{special: plusInfinity})
	case "-inf":
		return e.set(Exact{special: minusInfinity})
	}
	// A decimal would need rounding, and without its exponent the text may have been cut off.
	hexadecimal := strings.HasPrefix(strings.TrimLeft(text, "+-"), "0x") && strings.Contains(text, "p")
	sum, _, err := big.ParseFloat(text, 0, 4*longestExact, big.ToZero)
	if !hexadecimal || err != nil || sum.Acc() != big.Exact {
		return badArgument("%.40q is not an Exact; want a hexadecimal float such as 0x1.8p+01, NaN, +Inf or -Inf", data)
	}
	return e.setFinite(sum)
}

// MarshalBinary returns a byte for the class of the sum: zero, positive, negative, +Inf, -Inf or NaN, from 0 on.
// A magnitude m * 2^e follows the second and third: e as an int16, and the odd m, both big-endian.
func (e Exact) MarshalBinary() ([]byte, error) {
	e.carry()
	units := e.units()
	class := classPositive
	switch {
	case e.special == notANumber:
		return []byte{byte(classNaN)}, nil
	case e.special == plusInfinity:
		return []byte{byte(classPlusInfinity)}, nil
	case e.special == minusInfinity:
		return []byte{byte(classMinusInfinity)}, nil
	case units.Sign() == 0:
		return []byte{byte(classZero)}, nil
	case units.Sign() < 0:
		class = classNegative
	}
	zeros := units.TrailingZeroBits()
	data := binary.BigEndian.AppendUint16([]byte{byte(class)}, uint16(int(zeros)+limbExponent))
	return append(data, units.Rsh(units, zeros).Bytes()...), nil
}

// UnmarshalBinary sets e to the sum that [Exact.MarshalBinary] wrote.
func (e *Exact) UnmarshalBinary(data []byte) error {
	const header = 3
	if len(data) == 1 {
		switch exactClass(data[0]) {
		case classZero:
			return e.set(Exact{})
		case classPlusInfinity:
			return e.set(Exact{special: plusInfinity})
		case classMinusInfinity:
			return e.set(Exact{special: minusInfinity})
		case classNaN:
			return e.set(Exact{special: notANumber})
		}
	}
	if len(data) <= header || len(data) > longestExact {
		return badArgument("data (%d bytes, %.8x) is not an Exact: its length does not fit its class", len(data), data)
	}
	class, exponent, magnitude := exactClass(data[0]), int16(binary.BigEndian.Uint16(data[1:])), data[header:]
	if class != classPositive && class != classNegative {
		return badArgument("data is not an Exact: class %d takes no magnitude", class)
	}
	if magnitude[0] == 0 || magnitude[len(magnitude)-1]%2 == 0 {
		return badArgument("data is not an Exact: its magnitude is even, or has a leading zero")
	}
	sum := new(big.Float).SetInt(new(big.Int).SetBytes(magnitude))
	if class == classNegative {
		sum.Neg(sum)
	}
	return e.setFinite(sum.SetMantExp(sum, int(exponent)))
}

// units returns the limbs' sum in units of 2^limbExponent.
func (e *Exact) units() *big.Int {
	var units, term big.Int
	for _, limb := range slices.Backward(e.limbs[:]) {
		units.Lsh(&units, digitBits)
		units.Add(&units, term.SetInt64(limb))
	}
	return &units
}

func (e *Exact) setFinite(sum *big.Float) error {
	scaled := new(big.Float).SetMantExp(sum, -limbExponent)
	if !scaled.IsInt() || scaled.MantExp(nil) > exactBits {
		return exactRangeError(sum)
	}
	units, _ := scaled.Int(nil) // it is an integer
	var decoded Exact
	var digit big.Int
	mask := big.NewInt(digitMask)
	for i := range limbCount - 1 {
		decoded.limbs[i] = digit.And(units, mask).Int64()
		units.Rsh(units, digitBits)
	}
	last := units.Int64()
	if last >= lastLimbLimit || last <= -lastLimbLimit {
		return exactRangeError(sum)
	}
	decoded.limbs[limbCount-1] = last
	return e.set(decoded)
}

func exactRangeError(sum *big.Float) error {
	return badArgument("%s is too large for an Exact, or has bits below 2^%d", sum.Text('x', 8), limbExponent)
}

func (e *Exact) set(to Exact) error {
	if e == nil {
		return errNilExact
	}
	*e = to
	return nil
}
