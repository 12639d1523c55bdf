package num

import (
	"math"
	"slices"
	"testing"

	"github.com/phenoloom/phenoloom/internal/num/kernel"
)

func newRandomBatch(r *Rand, dimensions int, scale float64) (s *PointBatch, others []float32, stride int) {
	s, stride = NewPointBatch(dimensions), PointBatchSize+r.IntN(9)
	others = make([]float32, dimensions*stride)
	for i := range PointBatchSize {
		s.Rates[i] = float32(r.Float64())
		for k := range s.Axes {
			s.Axes[k][i] = float32(scale * r.Normal())
			if others[k*stride+i] = float32(scale * r.Normal()); i == 0 {
				others[k*stride] = s.Axes[k][0]
			}
		}
	}
	return s, others, stride
}

func TestApplyForceMatchesFormulaAndReference(t *testing.T) {
	forces := []Force{{A: 1.58, B: 0.9, Attraction: 3.6}, {A: 0.11, B: 1.93, Repulsion: 3.9, Softening: 0.001}, {A: 1e6, B: 2, Attraction: 1}}
	forEachLevel(t, func(t *testing.T) {
		r := NewRand(1)
		for trial := range 90 {
			f := forces[trial%3]
			s, others, stride := newRandomBatch(r, 1+trial%7, []float64{1e-4, 0.1, 1, 30, 1e4}[trial%5])
			before, reference := slices.Clone(s.Axes), slices.Clone(s.Axes)
			s.ApplyForce(f, others, stride)
			kernel.ApplyForceGo(reference, others, stride, s.Rates, new([PointBatchSize]float32), f.A, f.B, f.Repulsion, f.Attraction, f.Softening)
			if !slices.Equal(s.Axes, reference) {
				t.Fatalf("trial %d: the kernel and the reference implementation differ", trial)
			}
			for i := range PointBatchSize {
				square := 0.0
				for k := range before {
					square += math.Pow(float64(before[k][i]-others[k*stride+i]), 2)
				}
				square = max(square, 1e-12)
				p := float64(f.A) * math.Pow(square, float64(f.B))
				factor := (float64(f.Repulsion) - float64(f.Attraction)*p) / ((float64(f.Softening) + square) * (1 + p))
				for k := range before {
					x := float64(before[k][i])
					step := float64(s.Rates[i]) * min(max(factor*(x-float64(others[k*stride+i])), -4), 4)
					if actual := float64(s.Axes[k][i]); !(math.Abs(actual-x-step) <= 1e-3*math.Abs(step)+2e-7*math.Abs(x)) {
						t.Fatalf("trial %d, point %d: moved by %v, expected %v", trial, i, actual-x, step)
					}
				}
			}
		}
	})
}

func TestGather(t *testing.T) {
	forEachLevel(t, func(t *testing.T) {
		r, points := NewRand(2), make([][4]float32, 50)
		for i := range 4 * len(points) {
			points[i/4][i%4] = float32(i)
		}
		var indices [PointBatchSize]int32
		for i := range indices {
			indices[i] = int32(r.IntN(60) - 5)
		}
		var dst [4 * PointBatchSize]float32
		Gather(&dst, points, &indices)
		for i, actual := range dst {
			index := indices[i%PointBatchSize]
			if index < 0 || index > 49 {
				index = 49
			}
			if expected := points[index][i/PointBatchSize]; actual != expected {
				t.Fatalf("element %d is %v, expected %v", i, actual, expected)
			}
		}
	})
}

func BenchmarkApplyForce(b *testing.B) {
	forEachLevel(b, func(b *testing.B) {
		s, others, stride := newRandomBatch(NewRand(1), 4, 1)
		clear(s.Rates[:])
		for b.Loop() {
			s.ApplyForce(Force{A: 1.1, B: 1.05, Repulsion: 2.1, Softening: 0.001}, others, stride)
		}
	})
}
