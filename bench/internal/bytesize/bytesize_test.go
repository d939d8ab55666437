package bytesize

import "testing"

func TestParse(t *testing.T) {
	for word, want := range map[string]int{"0": 0, "16": 16, " 32k": 32 << 10, "3MiB": 3 << 20, "64G": 64 << 30} {
		if got, err := Parse(word); got != want || err != nil {
			t.Errorf("Parse(%q) = %d, %v; want %d", word, got, err, want)
		}
	}
	for _, word := range []string{"", "M", "-1", "1.5M", "1KM", "65G"} {
		if got, err := Parse(word); err == nil {
			t.Errorf("Parse(%q) = %d; want an error", word, got)
		}
	}
}
