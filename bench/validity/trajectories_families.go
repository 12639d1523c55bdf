package main

import (
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/num"
)

// A routeDesign describes five features with a correlated random level and slope. With several groups, each rises
// by 2 a year in a feature of its own.
type routeDesign struct {
	drawDeviate func(r *num.Rand) float64
	// measure maps a latent value to the recorded one.
	measure func(r *num.Rand, feature int, latent, years float64) float64
}

func (d routeDesign) drawCourse(groupCount int) func(*num.Rand, int) func(float64) []float64 {
	const featureCount, correlation = 5, 0.4
	return func(r *num.Rand, group int) func(float64) []float64 {
		drawCorrelated := func() (x [featureCount]float64) {
			common := math.Sqrt(correlation) * d.drawDeviate(r)
			for j := range x {
				x[j] = common + math.Sqrt(1-correlation)*d.drawDeviate(r)
			}
			return x
		}
		levels, slopes := drawCorrelated(), drawCorrelated()
		return func(years float64) (values []float64) {
			for j, level := range levels {
				slope := 0.15 + 0.15*slopes[j]
				if groupCount > 1 && j == group {
					slope += 2
				}
				values = append(values, d.measure(r, j, level+slope*years+0.4*d.drawDeviate(r), years))
			}
			return values
		}
	}
}

// drawYearlySchedule returns the visits up to a landmark at two years, with a dropout of 12% a year.
func drawYearlySchedule(r *num.Rand) []float64 {
	return []float64{0, 1, 2}[:1+r.SampleWeighted([]float64{0.12, 0.11, 0.77})]
}

// drawIrregularSchedule returns one to six visits in two years.
func drawIrregularSchedule(r *num.Rand) []float64 {
	years := []float64{0}
	for _, visit := range r.Perm(8)[:r.IntN(6)] {
		years = append(years, (float64(visit)+0.7+0.3*r.Float64())/4)
	}
	slices.Sort(years)
	return years
}

func listTrajectoryFamilies() (families []family) {
	add := func(name string, d routeDesign, subjectCount int, schedule func(*num.Rand) []float64) {
		null := seriesDesign{"null, " + name, []float64{1}, d.drawCourse(1)}
		planted := seriesDesign{"3 routes, " + name, []float64{1, 1, 1}, d.drawCourse(3)}
		families = append(families, null.buildFamily("", subjectCount, schedule), planted.buildFamily("", subjectCount, schedule))
	}
	newDesign := func(measure func(r *num.Rand, feature int, latent, years float64) float64) routeDesign {
		return routeDesign{(*num.Rand).Normal, measure}
	}
	normal := newDesign(func(_ *num.Rand, _ int, z, _ float64) float64 { return 10 + z })
	add("normal", normal, 300, drawYearlySchedule)
	add("t(3)", routeDesign{func(r *num.Rand) float64 { return drawStudent(r) / math.Sqrt(3) }, normal.measure}, 300, drawYearlySchedule)
	add("log-normal", newDesign(func(_ *num.Rand, _ int, z, _ float64) float64 { return num.Exp(0.7 * z) }), 300, drawYearlySchedule)
	add("rounded and bounded", newDesign(func(_ *num.Rand, _ int, z, _ float64) float64 { return min(max(math.Round(z), -2), 6) }), 300, drawYearlySchedule)
	add("correlated binary", newDesign(func(_ *num.Rand, feature int, z, _ float64) float64 {
		if feature >= 3 {
			return min(max(math.Ceil(z), 0), 1)
		}
		return 10 + z
	}), 300, drawYearlySchedule)
	add("15% missing", newDesign(func(r *num.Rand, _ int, z, _ float64) float64 {
		if r.Float64() < 0.15 {
			return math.NaN()
		}
		return 10 + z
	}), 300, drawYearlySchedule)
	add("irregular visits, curved", newDesign(func(_ *num.Rand, _ int, z, years float64) float64 { return 10 + z + 3*num.Exp(-2*years) }), 300, drawIrregularSchedule)
	add("n = 200", normal, 200, drawYearlySchedule)
	add("n = 20,000", normal, 20_000, drawYearlySchedule)
	return families
}
