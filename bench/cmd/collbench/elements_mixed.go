//go:build !firstrelease

package main

import "github.com/allfold/allfold/bench/internal/ops"

// The first release's opgen refuses these elements.
func init() {
	benches["op-welford"] = with(ops.WelfordOp(), func(x int) ops.Moments { return ops.Moments{N: int64(1 + x), Mean: 1, M2: float64(x)} })
	benches["op-box"] = with(ops.BoundOp(), func(x int) ops.Box { return ops.Box{Min: [3]float64{float64(x)}, Max: [3]float64{2, float64(x), 1}} })
	benches["op-matrix3"] = with(ops.Multiply3Op(), func(x int) ops.Matrix3 { return ops.Matrix3{{1, float64(x), 0}, {0, 1, 0}, {0, 0, 1}} })
}
