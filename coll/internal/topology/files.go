package topology

import (
	"io/fs"
	"math"
	"strconv"
	"strings"
)

// Each of these returns the zero value if its file is missing or malformed.

func readText(sysfs fs.FS, path string) string {
	text, _ := fs.ReadFile(sysfs, path)
	return strings.TrimSpace(string(text))
}

func readNumber(sysfs fs.FS, path string) int {
	n, err := strconv.ParseUint(readText(sysfs, path), 10, 31)
	if err != nil {
		return 0
	}
	return int(n)
}

// readSize returns the bytes in a size such as 32768K. Linux uses no other unit.
func readSize(sysfs fs.FS, path string) int {
	digits, hasUnit := strings.CutSuffix(readText(sysfs, path), "K")
	kib, err := strconv.ParseUint(digits, 10, 32)
	if !hasUnit || err != nil {
		return 0
	}
	return int(min(kib<<10, math.MaxInt))
}

// readList expands an ascending list such as 0-3,8. Its numbers have 16 bits, which bounds the result.
func readList(sysfs fs.FS, path string) (numbers []int) {
	for item := range strings.SplitSeq(readText(sysfs, path), ",") {
		from, to, isRange := strings.Cut(item, "-")
		if !isRange {
			to = from
		}
		first, firstErr := strconv.ParseUint(from, 10, 16)
		last, lastErr := strconv.ParseUint(to, 10, 16)
		ascends := first <= last && (numbers == nil || int(first) > numbers[len(numbers)-1])
		if firstErr != nil || lastErr != nil || !ascends {
			return nil
		}
		for n := first; n <= last; n++ {
			numbers = append(numbers, int(n))
		}
	}
	return numbers
}
