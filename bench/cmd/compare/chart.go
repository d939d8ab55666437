package main

import (
	"bytes"
	"image/color"
	"math"
	"os"
	"path/filepath"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

// charts lists the rows of each file.
var charts = map[string][]string{
	"allreduce.svg":   {"allreduce-fresh-goroutines", "allreduce-fresh-processes", "allreduce-tcp"},
	"collectives.svg": {"reducescatter-processes", "alltoall-processes", "scatter-processes", "bcast-processes"},
	"messages.svg":    {"pingpong-processes", "pingpong-goroutines", "halo-processes", "halo-goroutines"},
}

var (
	colors = []color.RGBA{{0, 114, 178, 255}, {213, 94, 0, 255}, {0, 158, 115, 255}, {204, 121, 167, 255}}
	glyphs = []draw.GlyphDrawer{draw.CircleGlyph{}, draw.BoxGlyph{}, draw.PyramidGlyph{}, draw.RingGlyph{}}
)

// drawCharts writes those charts whose rows have all been measured against MPI.
func drawCharts(dir string, results []result) error {
	for file, ids := range charts {
		shown := slices.DeleteFunc(slices.Clone(results), func(r result) bool { return r.peers == nil || !slices.Contains(ids, r.id) })
		if len(shown) == len(ids) {
			if err := drawChart(filepath.Join(dir, file), shown); err != nil {
				return err
			}
		}
	}
	return nil
}

func drawChart(path string, results []result) error {
	plot.DefaultFont.Variant = "Sans"
	p := plot.New()
	p.Title.Text, p.X.Label.Text, p.Y.Label.Text = "Speed against the fastest MPI library, on two ranks", "float64 input on a rank", "times as fast"
	p.Legend.Top, p.Legend.Left, p.Legend.XOffs, p.Legend.Padding, p.Title.Padding = true, true, 8, 3, 8
	level := plotter.NewFunction(func(float64) float64 { return 1 })
	level.Dashes = []vg.Length{4, 3}
	p.Add(plotter.NewGrid(), level)
	for i, r := range results {
		var points plotter.XYs
		for x, ratio := range r.ratios(r.peers...) {
			points = append(points, plotter.XY{X: float64(x), Y: ratio})
		}
		line, marks, err := plotter.NewLinePoints(points)
		if err != nil {
			return err
		}
		line.Color, line.Width, marks.Color, marks.Shape, marks.Radius = colors[i], 2, colors[i], glyphs[i], 3.5
		p.Add(line, marks)
		p.Legend.Add(r.title, line, marks)
	}
	p.Legend.Add("MPI", level)
	var names []string
	for _, size := range results[0].sizes {
		names = append(names, sizeName(size))
	}
	p.NominalX(names...)
	p.X.Min, p.X.Max = p.X.Min-0.3, p.X.Max+0.3
	p.Y.Scale, p.Y.Tick.Marker = plot.LogScale{}, plot.TickerFunc(doublings)
	p.Y.Min = min(0.5, p.Y.Min)
	p.Y.Max *= math.Sqrt(p.Y.Max / p.Y.Min) // room for the legend
	// Plot leaves no margin, and a viewer that lacks its font sets the last label wider.
	svg := vgsvg.New(7*vg.Inch, 4*vg.Inch)
	page := draw.New(svg)
	page.SetColor(p.BackgroundColor)
	page.Fill(page.Rectangle.Path())
	p.Draw(draw.Crop(page, 4, -20, 4, -4))
	var text bytes.Buffer
	if _, err := svg.WriteTo(&text); err != nil {
		return err
	}
	return os.WriteFile(path, text.Bytes(), 0o666)
}

func doublings(from, to float64) (ticks []plot.Tick) {
	for y := math.Exp2(math.Ceil(math.Log2(from))); y <= to; y *= 2 {
		ticks = append(ticks, plot.Tick{Value: y, Label: threeDigits(y) + "x"})
	}
	return ticks
}
