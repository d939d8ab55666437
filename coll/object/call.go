package object

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/allfold/allfold/coll"
	signature "github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/config"
	"github.com/allfold/allfold/coll/internal/failure"
	"github.com/allfold/allfold/coll/internal/fault"
	"github.com/allfold/allfold/kernels"
)

// A call is one rank's part in a collective. A local failure is kept in err until agree tells all ranks.
type call[T any] struct {
	ctx  context.Context
	c    *coll.Comm
	opts []coll.Option
	claim
	err error
}

// A claim is what a rank says about its call.
type claim struct {
	Rank     int // in the world
	Call     string
	Checksum uint64 // of the call, and the structure of its type
	Fault    *fault.Fault
}

func newClaim[T any](c *coll.Comm, name string) claim {
	t := typeOf[T]()
	return claim{Rank: c.WorldRank(), Call: fmt.Sprintf("object.%s of %s", name, t.name), Checksum: signature.MixText(t.shape, name)}
}

func begin[T any](ctx context.Context, c *coll.Comm, name string, opts []coll.Option) *call[T] {
	return &call[T]{ctx: ctx, c: c, opts: opts, claim: newClaim[T](c, name)}
}

func (k *call[T]) rooted(root int) *call[T] {
	if root < 0 || root >= k.c.Size() {
		k.fail(fault.BadArgument("root is %d; want 0 to %d", root, k.c.Size()-1))
	}
	k.Call = fmt.Sprint(k.Call, ", root ", root)
	k.Checksum = signature.Mix(k.Checksum, uint64(root))
	return k
}

func (k *call[T]) fail(err error) { k.err = cmp.Or(k.err, err) }

// auxiliary returns the options for the calls that do not move the values.
func (k *call[T]) auxiliary() []coll.Option {
	return append(slices.Clip(k.opts), coll.WithAlgorithm(coll.Auto))
}

func (k *call[T]) encode(name string, x T) []byte {
	if k.err != nil {
		return nil
	}
	data, err := encode(nil, x)
	if err != nil {
		k.fail(fault.BadArgument("%s cannot be encoded: %w", name, err))
	}
	return data
}

func (k *call[T]) encodeEach(xs []T) [][]byte {
	if len(xs) != k.c.Size() {
		k.fail(fault.BadArgument("xs has %d entries; want one for each of %d ranks", len(xs), k.c.Size()))
	}
	blocks := make([][]byte, len(xs))
	for i, x := range xs {
		blocks[i] = k.encode(fmt.Sprintf("xs[%d]", i), x)
	}
	return blocks
}

func (k *call[T]) decode(data []byte, from int) (T, error) {
	x, err := decode[T](data)
	if err != nil {
		return x, config.Export(fault.At(k.Rank, k.Call, fmt.Errorf("from rank %d: %w", from, err)))
	}
	return x, nil
}

// decodeEach takes the results of the call that has moved the blocks.
func (k *call[T]) decodeEach(blocks [][]byte, err error) (xs []T, _ error) {
	for from := 0; from < len(blocks) && err == nil; from++ {
		var x T
		x, err = k.decode(blocks[from], from)
		xs = append(xs, x)
		blocks[from] = nil // let the collector have it
	}
	if err != nil {
		return nil, err
	}
	return xs, nil
}

// agree returns the same error on all ranks, if one has failed or their calls differ.
func (k *call[T]) agree() error {
	if k.c.RemoteSize() > 0 {
		return config.Export(fault.At(k.Rank, k.Call, fault.BadArgument("it is not defined on an intercommunicator; Merge that first")))
	}
	// The largest checksum is the complement of the largest complement only if all are equal.
	words := []uint64{k.Checksum, ^k.Checksum, 0}
	if k.err != nil {
		words[2] = 1
		k.Fault = fault.At(k.Rank, k.Call, k.err)
	}
	op := kernels.Max[uint64]().Named("the check of package object")
	if err := coll.Allreduce(k.ctx, k.c, words, words, op, k.auxiliary()...); err != nil {
		return err
	}
	allEqual := words[0] == ^words[1]
	anyFailed := words[2] != 0
	if allEqual && !anyFailed {
		return nil
	}
	return k.explain(anyFailed)
}

// explain finds the first rank that has failed, or else the first whose call differs from rank 0's, and returns its error.
func (k *call[T]) explain(failed bool) error {
	first, err := k.claimOf(0)
	if err != nil {
		return err
	}
	culprit := k.c.Size()
	if k.err != nil || !failed && k.Checksum != first.Checksum {
		culprit = k.c.Rank()
	}
	culprit, err = coll.AllreduceValue(k.ctx, k.c, culprit, kernels.Min[int](), k.auxiliary()...)
	if err != nil {
		return err
	}
	other, err := k.claimOf(culprit)
	switch {
	case err != nil:
		return err
	case k.Fault != nil: // this rank's own fault still has its cause
		return config.Export(k.Fault)
	case failed:
		return config.Export(other.Fault)
	}
	return config.Export(failure.Disagreement(first.Rank, first.Call, other.Rank, other.Call))
}

func (k *call[T]) claimOf(rank int) (theirs claim, err error) {
	text, _ := json.Marshal(k.claim) // plain data always encodes
	text, err = coll.BcastSlice(k.ctx, k.c, text, rank, k.auxiliary()...)
	if err != nil {
		return theirs, err
	}
	return theirs, json.Unmarshal(text, &theirs)
}
