package kernels

import "github.com/allfold/allfold/dtype"

// An axis says what each result is the total of.
type axis bool

const rows, columns axis = false, true

const (
	// batchBytes of rows stay in a near cache while each of their elements gets a pass.
	batchBytes = 32 << 10
	// Rows from longRow on are vectors themselves. Shorter ones take a lane each.
	longRow = 64
)

// A matrix cuts its rows or columns into the lanes of trees.
type matrix[T any] struct {
	tree[T]
	results int
	axis    axis
}

// totals fills dst with the results from one on.
func (m *matrix[T]) totals(dst []T, first int) {
	length := m.view.Len() / m.results
	if m.axis == rows && m.results > 1 {
		m.totalRows(dst, first, length)
	} else {
		m.totalColumns(dst, first, length)
	}
	if m.flushes {
		m.mendProducts(dst, first)
	}
}

func (m *matrix[T]) totalColumns(dst []T, first, length int) {
	for at, width := 0, tileLen(sizeOf[T]()); at < len(dst); at += width {
		m.total(dst[at:min(at+width, len(dst))], first+at, length, m.results)
	}
}

func (m *matrix[T]) totalRows(dst []T, first, length int) {
	switch run, regular := m.view.Run(); {
	case m.first != nil:
		m.regularRows(dst, m.at(first*length), length, m.along, length*m.along)
	case regular && run.Block == length && m.widen == nil:
		m.regularRows(dst, bytesAfter(run.First, first*run.Stride), length, m.size, run.Stride)
	case length > tileLen(sizeOf[T]())/2:
		for i := range dst {
			m.total(dst[i:i+1], (first+i)*length, length, 1)
		}
	default:
		packed := borrowTile[T](m.kernel)
		defer returnTile(m.kernel, packed)
		for at, batch := 0, len(packed)/length; at < len(dst); at += batch {
			n := min(batch, len(dst)-at)
			m.load(packed[:n*length], (first+at)*length)
			m.regularRows(dst[at:at+n], &packed[0], length, m.size, length*m.size)
		}
	}
}

// regularRows totals rows that are stride bytes apart, and their elements along.
func (m *matrix[T]) regularRows(dst []T, first *T, length, along, stride int) {
	t := tree[T]{kernel: m.kernel, along: along, across: stride}
	batch := min(tileLen(sizeOf[T]()), max(1, batchBytes/sizeOf[T]()/length))
	if length >= longRow && !t.hasTotals(1) {
		batch, t.across = 1, along
	}
	for at := 0; at < len(dst); at += batch {
		t.first = bytesAfter(first, at*stride)
		t.total(dst[at:min(at+batch, len(dst))], 0, length, 1)
	}
}

// A line is n elements of a matrix, step apart from first on: a row, a column, or a part of one.
type line struct{ first, n, step int }

// line returns the elements of a result.
func (m *matrix[T]) line(result int) line {
	length := m.view.Len() / m.results
	if m.axis == rows {
		return line{result * length, length, 1}
	}
	return line{result, length, m.results}
}

// part returns up to n elements, from one on.
func (l line) part(from, n int) line { return line{l.first + from*l.step, min(n, l.n-from), l.step} }

func (m *matrix[T]) loadLine(dst []T, l line) {
	switch {
	case l.step == 1:
		m.load(dst, l.first)
	case m.first != nil:
		gather(dst, dtype.Run[T]{First: m.at(l.first), Count: l.n, Block: 1, Stride: l.step * m.along})
	default:
		for i := range dst {
			m.load(dst[i:i+1], l.first+i*l.step)
		}
	}
}
