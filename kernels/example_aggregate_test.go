package kernels_test

import (
	"fmt"
	"log"
	"math"
	"slices"

	"github.com/allfold/allfold/dtype"
	"github.com/allfold/allfold/kernels"
)

func ExampleAggregate() {
	pixels := []uint8{200, 100, 250, 50}
	sum, err := kernels.Aggregate(pixels, kernels.SumAs[uint64, uint8]()) // a Total would wrap at 256
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(sum)
	// Output: 600
}

func ExampleAggregate_nulls() {
	readings := []float64{2, -999, 4, math.NaN(), 9}
	valid := []byte{0b11101} // element 1 is null
	m, err := kernels.Aggregate(readings, kernels.MeanVar[float64](), kernels.Valid(valid, 0), kernels.SkipNaN())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(m.N, m.Mean, m.Variance(1))
	// Output: 3 5 13
}

func ExampleAggregateAxis() {
	// Two images, each of three pixels with two channels.
	images := []uint8{
		10, 200, 30, 250, 20, 150,
		7, 1, 8, 2, 9, 3,
	}
	ranges := make([]kernels.Range[uint8], 2*2) // for each image and channel
	if err := kernels.AggregateAxis(ranges, dtype.Slice(images), []int{2, 3, 2}, 1, kernels.MinMax[uint8]()); err != nil {
		log.Fatal(err)
	}
	fmt.Println(ranges)
	// Output: [{10 30} {150 250} {7 9} {1 3}]
}

func ExampleAggregateByKey() {
	warmest := kernels.Using(kernels.Max[float32]())
	byStation := slices.Repeat([]float32{warmest.Identity()}, 3)
	for _, batch := range []struct {
		stations []int
		degrees  []float32
	}{
		{[]int{0, 2, 0}, []float32{-7, 11, -3}},
		{[]int{2, 0}, []float32{14, -5}},
	} {
		if err := kernels.AggregateByKey(byStation, batch.stations, dtype.Slice(batch.degrees), warmest); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Println(byStation) // station 1 has no readings
	// Output: [-3 -Inf 14]
}

func ExampleNewAggregator() {
	// Of the longest words, this op keeps the first.
	longer := kernels.NewOp(kernels.Noncommutative, func(left, right string) string {
		if len(right) > len(left) {
			return right
		}
		return left
	})
	type city struct {
		name   string
		people int
	}
	longestName := kernels.NewAggregator(func(c city) string { return c.name }, longer.WithIdentity(""))
	for _, cities := range [][]city{{{"Oslo", 700_000}, {"Lisbon", 550_000}, {"Vienna", 2_000_000}}, nil} {
		name, err := kernels.Aggregate(cities, longestName)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%q\n", name)
	}
	// Output:
	// "Lisbon"
	// ""
}

func ExampleScan() {
	balance := []int{100, -30, 45, -80}
	if err := kernels.Scan(balance, balance, kernels.Sum[int]()); err != nil {
		log.Fatal(err)
	}
	fmt.Println(balance)
	// Output: [100 70 115 35]
}

func ExampleExscan() {
	lengths := []int{3, 0, 5, 2}
	offsets := make([]int, len(lengths))
	if err := kernels.Exscan(offsets, lengths, kernels.Sum[int]()); err != nil {
		log.Fatal(err)
	}
	fmt.Println(offsets)
	// Output: [0 3 3 8]
}
