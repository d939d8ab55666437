package kernels_test

import (
	"bytes"
	"encoding"
	"encoding/gob"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/allfold/allfold/kernels"
)

type encoder interface {
	comparable
	encoding.TextMarshaler
	encoding.BinaryMarshaler
}

type decoder[T any] interface {
	*T
	encoding.TextUnmarshaler
	encoding.BinaryUnmarshaler
}

// forms is a value as text, JSON and binary.
type forms [3]string

func encode[T encoder](t *testing.T, x T) forms {
	text, textErr := x.MarshalText()
	asJSON, jsonErr := json.Marshal(x)
	binary, binaryErr := x.MarshalBinary()
	if err := errors.Join(textErr, jsonErr, binaryErr); err != nil {
		t.Fatal(err)
	}
	return forms{string(text), string(asJSON), string(binary)}
}

func decode[T any, P decoder[T]](t *testing.T, f forms) (x [3]T) {
	if err := errors.Join(P(&x[0]).UnmarshalText([]byte(f[0])), json.Unmarshal([]byte(f[1]), &x[1]), P(&x[2]).UnmarshalBinary([]byte(f[2]))); err != nil {
		t.Fatal(err)
	}
	return x
}

func wantForms[T encoder, P decoder[T]](t *testing.T, x T, want forms) {
	if got := encode(t, x); got != want {
		t.Errorf("%v is written as %q, want %q", x, got, want)
	}
	for i, back := range decode[T, P](t, want) {
		if got := encode(t, back); got != want {
			t.Errorf("%q is read as %q", want[i], got)
		}
	}
}

func TestStoredFormats(t *testing.T) {
	fixture, err := os.ReadFile("testdata/formats.txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(fixture)) {
		if line[0] == '#' {
			continue
		}
		fields := strings.Fields(line)
		binary, _ := hex.DecodeString(fields[4])
		want := forms{fields[2], fields[3], string(binary)}
		bits, _ := strconv.ParseUint(fields[1], 16, 16)
		switch fields[0] {
		case "Float16":
			wantForms(t, kernels.Float16FromBits(uint16(bits)), want)
		case "BFloat16":
			wantForms(t, kernels.BFloat16FromBits(uint16(bits)), want)
		default:
			var sum kernels.Exact
			for addend := range strings.SplitSeq(fields[1], ",") {
				x, _ := strconv.ParseFloat(addend, 64)
				sum.Add(x)
			}
			wantForms(t, sum, want)
		}
	}
}

func checkHalfEncodes[H interface {
	encoder
	Float32() float32
}, P decoder[H]](t *testing.T, h H) {
	x, back := h.Float32(), decode[H, P](t, encode(t, h))
	if x != x {
		if back[2] != h || !math.IsNaN(float64(back[0].Float32())) || !math.IsNaN(float64(back[1].Float32())) {
			t.Fatalf("the NaN %#x came back as %v", math.Float32bits(x), back)
		}
	} else if back != [3]H{h, h, h} {
		t.Fatalf("%v came back as %v", x, back)
	}
}

func TestEveryHalfRoundTrips(t *testing.T) {
	step := 1
	if testing.Short() {
		step = 17
	}
	for bits := 0; bits < 1<<16; bits += step {
		checkHalfEncodes(t, kernels.Float16FromBits(uint16(bits)))
		checkHalfEncodes(t, kernels.BFloat16FromBits(uint16(bits)))
	}
}

func TestHalfTextIsRoundedOnce(t *testing.T) {
	for text, want := range map[string]float32{
		"1.00048828125": 1, "1.00048828125000000000001": 1 + 0x1p-10, "-1.00146484374999999999999": -1 - 0x1p-10,
		"65519.9999999": 65504, "1e-30": 0, " 0.5 ": 0.5, "-inf": float32(math.Inf(-1)),
	} {
		var h kernels.Float16
		if err := h.UnmarshalText([]byte(text)); err != nil || h.Float32() != want {
			t.Errorf("%q is read as %v, %v; want %v", text, h, err, want)
		}
	}
}

func TestPrinting(t *testing.T) {
	for _, x := range []float32{3e-7, -1.5, 1234, float32(math.Copysign(0, -1)), float32(math.Inf(1)), float32(math.NaN())} {
		h, b := kernels.NewFloat16(x), kernels.NewBFloat16(x)
		var e kernels.Exact
		e.Add(float64(x))
		for _, verb := range []string{"%v", "%+v", "%#v", "%.4v", "%.2f", "%+08.3f", "%-12e|", "% g", "%x"} {
			format := strings.Repeat(verb+" ", 4)
			if got, want := fmt.Sprintf(format, h, b, e, &e), fmt.Sprintf(format, h.Float32(), b.Float32(), e.Float64(), e.Float64()); got != want {
				t.Errorf("%s gives %q, want %q", verb, got, want)
			}
		}
	}
	if got := fmt.Sprintf("%5s", kernels.NewFloat16(1.5)); got != "  1.5" {
		t.Errorf("%%5s gives %q", got)
	}
}

// canonical returns the form of a sum that == compares.
func canonical(e kernels.Exact) kernels.Exact {
	sum, _ := kernels.Total([]kernels.Exact{e, {}}, kernels.SumExact())
	return sum
}

func TestExactRoundTrips(t *testing.T) {
	rng := rand.New(rand.NewPCG(31, 32))
	random := func() []float64 { return []float64{math.Ldexp(rng.Float64()-0.5, rng.IntN(2100)-1075)} }
	for range 300 {
		var e kernels.Exact
		for range rng.IntN(6) {
			e.Add(random()...)
			if err := e.AddProducts(random(), random()); err != nil {
				t.Fatal(err)
			}
		}
		f, want := encode(t, e), canonical(e)
		if decode[kernels.Exact](t, f) != [3]kernels.Exact{want, want, want} {
			t.Fatalf("%s does not come back", f[0])
		}
	}
}

func TestExactOverflowsWithoutWrapping(t *testing.T) {
	for _, sign := range []float64{1, -1} {
		sum := make([]kernels.Exact, 1)
		sum[0].Add(sign * 0x1p1023)
		for range 1200 {
			if err := kernels.Reduce(sum, sum, sum, kernels.SumExact()); err != nil || sum[0].Float64() != math.Inf(int(sign)) {
				t.Fatalf("got %v, %v", sum[0], err)
			}
			decode[kernels.Exact](t, encode(t, sum[0]))
		}
	}
}

func TestRecordsRoundTrip(t *testing.T) {
	type record struct {
		Halves []kernels.Float16
		ByHalf map[kernels.BFloat16]kernels.Exact
		Zero   kernels.Float16
	}
	var sum kernels.Exact
	sum.Add(1e300, -1e-300)
	sent := record{
		Halves: []kernels.Float16{kernels.NewFloat16(0.1), {}, kernels.Float16FromBits(0xfc00)},
		ByHalf: map[kernels.BFloat16]kernels.Exact{kernels.NewBFloat16(2.5): canonical(sum)},
		Zero:   kernels.Float16FromBits(0x8000),
	}
	var byGob, byJSON record
	var stream bytes.Buffer
	data, err := json.Marshal(sent)
	err = errors.Join(err, json.Unmarshal(data, &byJSON), gob.NewEncoder(&stream).Encode(sent), gob.NewDecoder(&stream).Decode(&byGob))
	if err != nil || !reflect.DeepEqual(byGob, sent) || !reflect.DeepEqual(byJSON, sent) {
		t.Errorf("%v came back as %v and %v, %v", sent, byGob, byJSON, err)
	}
}

func TestBadEncodingsChangeNothing(t *testing.T) {
	h, b := kernels.NewFloat16(7), kernels.NewBFloat16(7)
	var e kernels.Exact
	e.Add(7)
	refuses := func(unmarshal func([]byte) error, inputs ...string) {
		t.Helper()
		for _, input := range inputs {
			if err := unmarshal([]byte(input)); !errors.Is(err, kernels.ErrArgument) {
				t.Errorf("%.40q gives %v, want ErrArgument", input, err)
			}
		}
	}
	refuses(h.UnmarshalText, "", "one", "1 2", "65520", "-1e5", "1e999")
	refuses(b.UnmarshalText, "3.4e38", "1e39")
	refuses(h.UnmarshalJSON, "", "{}", "[1]", "true", `""`, `"null"`, "NaN", "70000")
	refuses(h.UnmarshalBinary, "", "\x3c\x00", "\x3f\x80\x00\x01", "\x7f\x7f\x00\x00", "\x7f\x80\x00\x01", "\x3f\x80\x00\x00\x00")
	refuses(b.UnmarshalBinary, "\x3f\x80\x20\x00")
	refuses(e.UnmarshalText, "", "0.1", "0x1.8", "0xp1", "--0x1p0", "0x1p2123", "-0x1p2125", "0x1p-2163", "0x1p2147483640", "0x1p-99999999999", "0x"+strings.Repeat("0", 3000)+"p0")
	refuses(e.UnmarshalBinary, "", "\x01", "\x06", "\x00\x00", "\x01\x00\x00", "\x03\x00\x00\x01", "\x01\x00\x00\x02", "\x01\x00\x00\x00\x01", "\x01\x7f\xff\x01", "\x02\x80\x00\x01")
	refuses((*kernels.Float16)(nil).UnmarshalText, "1")
	refuses((*kernels.Exact)(nil).UnmarshalBinary, "\x00")
	err := errors.Join(json.Unmarshal([]byte("null"), &h), json.Unmarshal([]byte("null"), &e))
	if err != nil || json.Unmarshal([]byte("{}"), &e) == nil || h.Float32() != 7 || b.Float32() != 7 || e.Float64() != 7 {
		t.Errorf("got %v, %v and %v, %v", h, b, e, err)
	}
}
