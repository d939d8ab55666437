package transpose

import (
	"bytes"
	"fmt"
	"testing"
	"unsafe"

	"github.com/allfold/allfold/internal/isa"
	"github.com/allfold/allfold/internal/testkit"
)

// A matrix lies against one end of guarded memory.
type matrix struct {
	memory        []byte
	first, stride int
}

func place(memory []byte, rows, rowBytes, gap int, backwards, atEnd bool) matrix {
	m := matrix{stride: rowBytes + gap}
	span := (rows-1)*m.stride + rowBytes
	if atEnd {
		m.memory = memory[len(memory)-span-min(64, len(memory)-span):]
		m.first = len(m.memory) - span
	} else {
		m.memory = memory[:span+64]
	}
	if backwards {
		m.first, m.stride = m.first+(rows-1)*m.stride, -m.stride
	}
	return m
}

func TestEveryKernelAgainstLoop(t *testing.T) {
	const room = 1 << 20
	dstMemory, srcMemory := testkit.Guarded(t, room), testkit.Guarded(t, room)
	for i := range srcMemory {
		srcMemory[i] = byte(testkit.Scramble(i))
	}
	short, tall := assembly()
	for _, name := range isa.Usable {
		for shift := range uint(sizes) {
			if short[shift][name] == nil {
				continue
			}
			k, size := &Kernel{short[shift][name], tall[shift][name], shift}, 1<<shift
			t.Run(fmt.Sprint(name, "/", size), func(t *testing.T) {
				side, dice := shortBytes/size, testkit.Seeded(t, uint64(size))
				shapes := [][2]int{{3*blockBytes/size/2 + 1, side + 1}, {side + 1, 3*blockColumns + 5}, {ConflictStride / size, 2*blockColumns + 1}}
				for rows := side; rows <= 9*side+1; rows++ {
					shapes = append(shapes, [2]int{rows, side}, [2]int{rows, dice.Between(side, 3*side)}, [2]int{dice.Between(side, 5*side), rows})
				}
				for _, shape := range shapes {
					rows, columns := shape[0], shape[1]
					gap := testkit.Pick(dice, 0, 1, 24)
					if rows*size == ConflictStride {
						gap = 0
					}
					dst := place(dstMemory, columns, rows*size, gap, dice.Chance(4), dice.Chance(2))
					src := place(srcMemory, rows, columns*size, testkit.Pick(dice, 0, 1, 24), dice.Chance(4), dice.Chance(2))
					want := bytes.Clone(dst.memory)
					for i := range rows {
						for j := range columns {
							copy(want[dst.first+j*dst.stride+i*size:][:size], src.memory[src.first+i*src.stride+j*size:])
						}
					}
					k.Copy(unsafe.Pointer(&dst.memory[dst.first]), unsafe.Pointer(&src.memory[src.first]), rows, columns, dst.stride, src.stride)
					if !bytes.Equal(dst.memory, want) {
						t.Fatalf("%d by %d, with strides %d to %d: wrong bytes", rows, columns, src.stride, dst.stride)
					}
				}
			})
		}
	}
}

func TestForRefusesWhatNoStripFits(t *testing.T) {
	for _, c := range [][3]int{{0, 99, 99}, {3, 99, 99}, {24, 99, 99}, {32, 99, 99}, {4, 3, 99}, {1, 99, 15}} {
		if For(c[0], c[1], c[2]) != nil {
			t.Errorf("a kernel for %d by %d elements of %d bytes", c[1], c[2], c[0])
		}
	}
}
