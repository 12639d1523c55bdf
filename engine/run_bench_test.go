package engine_test

import (
	"testing"

	"github.com/phenoloom/phenoloom/engine"
	"github.com/phenoloom/phenoloom/stages/all"
)

// BenchmarkCached loads and runs studies whose tasks are all in the cache.
func BenchmarkCached(b *testing.B) {
	for _, study := range []struct{ name, steps string }{
		{"tasks", `
  a: {stage: derive, data: one, columns: {y: x * $(sweep.i)}, sweep: {i: 1..1000}}`},
		{"sweep", `
  a: {stage: derive, data: one, columns: {y: x * $(sweep.i)}, sweep: {i: 1..10000}}
  b: {stage: derive, data: a, columns: {z: y + 1}}
  c: {stage: filter, data: b, where: z > 0}`},
	} {
		b.Run(study.name, func(b *testing.B) {
			f := newFixture(b, "\n  one: {stage: read, path: in.csv}"+study.steps)
			f.engine = engine.New(all.Stages(), nil)
			f.writeFile("in.csv", "x\n1\n")
			f.run(engine.Options{})
			for b.Loop() {
				f.run(engine.Options{})
			}
		})
	}
}
