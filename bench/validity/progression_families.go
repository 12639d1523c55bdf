package main

import (
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/num"
)

// A seriesDesign describes a family of cohorts with repeated measurements.
type seriesDesign struct {
	name        string
	proportions []float64 // of the groups
	// drawCourse returns a function that draws one subject's value of each feature at ascending times.
	drawCourse func(r *num.Rand, group int) func(years float64) []float64
}

func drawStudent(r *num.Rand) float64 { return r.Normal() / math.Sqrt(r.ChiSquare(3)/3) }

// makeLine returns a line with normal noise of standard deviation 5.
func makeLine(r *num.Rand, level, slope float64) func(float64) []float64 {
	return func(t float64) []float64 { return []float64{level + slope*t + 5*r.Normal()} }
}

var progressionDesigns = []seriesDesign{
	{"null, normal", []float64{1}, func(r *num.Rand, _ int) func(float64) []float64 {
		return makeLine(r, 75+15*r.Normal(), -1.5+1.5*r.Normal())
	}},
	{"null, t(3)", []float64{1}, func(r *num.Rand, _ int) func(float64) []float64 {
		level, slope := 75+10*drawStudent(r), -1.5+drawStudent(r)
		return func(t float64) []float64 { return []float64{level + slope*t + 3*drawStudent(r)} }
	}},
	{"null, log-normal", []float64{1}, func(r *num.Rand, _ int) func(float64) []float64 {
		level, slope := 0.7*r.Normal(), 0.05+0.08*r.Normal()
		return func(t float64) []float64 { return []float64{num.Exp(level + slope*t + 0.2*r.Normal())} }
	}},
	{"null, skewed slope", []float64{1}, func(r *num.Rand, _ int) func(float64) []float64 {
		return makeLine(r, 75+15*r.Normal(), -2*r.Gamma(1))
	}},
	{"null, uniform", []float64{1}, func(r *num.Rand, _ int) func(float64) []float64 {
		return makeLine(r, 30+90*r.Float64(), -6*r.Float64())
	}},
	{"null, rounded and bounded", []float64{1}, func(r *num.Rand, _ int) func(float64) []float64 {
		line := makeLine(r, 75+15*r.Normal(), -1.5+1.5*r.Normal())
		return func(t float64) []float64 { return []float64{min(90, max(15, 5*math.Round(line(t)[0]/5)))} }
	}},
	{"null, curved random walk", []float64{1}, func(r *num.Rand, _ int) func(float64) []float64 {
		level, previous := 75+15*r.Normal(), 0.0
		return func(t float64) []float64 {
			level, previous = level+5*math.Sqrt(t-previous)*r.Normal(), t
			return []float64{level - 0.8*t*t + 2*r.Normal()}
		}
	}},
	{"null, two correlated features", []float64{1}, func(r *num.Rand, _ int) func(float64) []float64 {
		level, slope := 15*r.Normal(), 1.5*r.Normal()
		first, second := makeLine(r, 75+level, slope), makeLine(r, 50+level+5*r.Normal(), slope+0.5*r.Normal())
		return func(t float64) []float64 { return append(first(t), second(t)...) }
	}},
	{"2 groups, slopes", []float64{0.5, 0.5}, func(r *num.Rand, group int) func(float64) []float64 {
		return makeLine(r, 75+15*r.Normal(), -5*float64(group)+0.5*r.Normal())
	}},
	{"3 groups, unequal", []float64{0.55, 0.3, 0.15}, func(r *num.Rand, group int) func(float64) []float64 {
		return makeLine(r, []float64{90, 90, 45}[group]+7*r.Normal(), []float64{0, -6, 0}[group]+0.5*r.Normal())
	}},
	{"2 groups, curvature", []float64{0.6, 0.4}, func(r *num.Rand, group int) func(float64) []float64 {
		line := makeLine(r, 75+15*r.Normal(), 0.5*r.Normal())
		return func(t float64) []float64 { return []float64{line(t)[0] + 4*float64(group)*(t-3)*(t-3)} }
	}},
	{"2 groups, t(3)", []float64{0.7, 0.3}, func(r *num.Rand, group int) func(float64) []float64 {
		level, slope := 75+10*drawStudent(r), -6*float64(group)+0.4*drawStudent(r)
		return func(t float64) []float64 { return []float64{math.Round(level + slope*t + 3*drawStudent(r))} }
	}},
	{"2 groups, in one of two features", []float64{0.5, 0.5}, func(r *num.Rand, group int) func(float64) []float64 {
		first, second := makeLine(r, 75+15*r.Normal(), 1.5*r.Normal()), makeLine(r, 75+15*r.Normal(), -5*float64(group)+0.5*r.Normal())
		return func(t float64) []float64 { return append(first(t), second(t)...) }
	}},
}

// drawSparseSchedule returns nine times over five to eight years.
func drawSparseSchedule(r *num.Rand) []float64 {
	span, years := 5+3*r.Float64(), make([]float64, 9)
	for i := range years[1:] {
		years[i+1] = span * r.Float64()
	}
	slices.Sort(years)
	return years
}

func listProgressionFamilies() (families []family) {
	for _, d := range progressionDesigns {
		families = append(families, d.buildFamily("", 220, drawSparseSchedule))
	}
	for _, d := range progressionDesigns {
		if slices.Contains([]string{"null, uniform", "null, rounded and bounded", "null, skewed slope", "3 groups, unequal"}, d.name) {
			families = append(families, d.buildFamily(", n = 20,000", 20_000, drawSparseSchedule))
		}
	}
	return families
}
