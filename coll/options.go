package coll

import "strings"

// Special values of arguments.
const (
	// AnySource lets a receive match a message from any rank.
	AnySource = -1
	// AnyTag lets a receive match a message with any tag.
	AnyTag = -1
	// ProcNull is a peer with whom nothing is exchanged. As a root on an
	// intercommunicator, it is what the root's fellow ranks pass.
	ProcNull = -2
	// Root is what the root itself passes on an intercommunicator.
	Root = -3
	// Undefined is the color or side of a rank that joins no new communicator.
	Undefined = -32766
)

// An Algorithm names a way to run a collective.
type Algorithm string

// The algorithms. docs/collectives.md says which collective has which.
const (
	// Auto is [Device] where that is available and enabled, else the selection table's choice.
	Auto Algorithm = "auto"
	// Nonblocking starts Auto's choice as a request, and waits for it.
	Nonblocking Algorithm = "nb"
	// Device works through memory that all ranks share, without messages.
	Device Algorithm = "device"

	Binomial               Algorithm = "binomial"
	Bruck                  Algorithm = "bruck"
	Chain                  Algorithm = "chain"
	Dissemination          Algorithm = "dissemination"
	Hierarchical           Algorithm = "hierarchical"
	Linear                 Algorithm = "linear"
	Noncommutative         Algorithm = "noncommutative"
	Pairwise               Algorithm = "pairwise"
	RecursiveDoubling      Algorithm = "recursive_doubling"
	RecursiveHalving       Algorithm = "recursive_halving"
	ReduceScatterAllgather Algorithm = "reduce_scatter_allgather"
	ReduceScatterGather    Algorithm = "reduce_scatter_gather"
	Ring                   Algorithm = "ring"
	ScatterAllgather       Algorithm = "scatter_allgather"

	// These are for intercommunicators, as is Linear.
	LocalGatherRemoteSend    Algorithm = "local_gather_remote_send"
	LocalReduceRemoteSend    Algorithm = "local_reduce_remote_send"
	PairwiseExchange         Algorithm = "pairwise_exchange"
	ReduceExchangeBcast      Algorithm = "reduce_exchange_bcast"
	RemoteReduceLocalScatter Algorithm = "remote_reduce_local_scatter"
	RemoteSendLocalBcast     Algorithm = "remote_send_local_bcast"
	RemoteSendLocalScatter   Algorithm = "remote_send_local_scatter"
)

// An Option changes how one call runs. All ranks must pass the same. The zero Option changes nothing.
type Option struct {
	algorithm    Algorithm
	reproducible bool
	synchronous  bool
	purpose      string // set by calls that the library makes for itself
}

// WithAlgorithm forces an algorithm, and overrides the environment's choice.
// One that the collective lacks, or whose conditions do not hold, is [ErrArgument].
func WithAlgorithm(name Algorithm) Option { return Option{algorithm: Algorithm(tidy(string(name)))} }

// Reproducible makes a reduction give the bits of the serial loop over the ranks,
// whatever the length, transport, placement or CPU.
func Reproducible() Option { return Option{reproducible: true} }

// Synchronous makes a send end only once its receive has matched, so it is never
// buffered. The receiver need not pass it, and calls that send no message ignore it.
func Synchronous() Option { return Option{synchronous: true} }

func tidy(setting string) string { return strings.ToLower(strings.TrimSpace(setting)) }

// serving marks a call that the library makes for one of the user's.
func serving(purpose string) Option { return Option{algorithm: Auto, purpose: purpose} }

func merge(opts []Option) (all Option) {
	for _, o := range opts {
		if o.algorithm != "" {
			all.algorithm = o.algorithm
		}
		if o.purpose != "" {
			all.purpose = o.purpose
		}
		all.reproducible, all.synchronous = all.reproducible || o.reproducible, all.synchronous || o.synchronous
	}
	return all
}
