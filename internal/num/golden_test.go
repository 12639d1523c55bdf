package num

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "rewrite testdata/bits.golden")

// TestGoldenBits pins a digest of every function's results. It fails on a
// processor that computes other bits, and after a change to an algorithm, which
// also changes the output of every stage that uses it.
func TestGoldenBits(t *testing.T) {
	const path = "testdata/bits.golden"
	if *update {
		if err := os.WriteFile(path, []byte(computeAllDigests(t)), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	expected, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	forEachLevel(t, func(t *testing.T) {
		if diff := cmp.Diff(string(expected), computeAllDigests(t)); diff != "" {
			t.Errorf("bits differ (-expected +actual):\n%s", diff)
		}
	})
}

func computeAllDigests(t *testing.T) string {
	var d digests
	d.addScalars(loadExactValues(t))
	d.addRandom()
	d.addVectors()
	if err := d.addMatrices(); err != nil {
		t.Fatal(err)
	}
	return d.String()
}

// digests is a text with one line for each function.
type digests struct{ strings.Builder }

func (d *digests) add(name string, results []float64) {
	hash := sha256.New()
	for _, v := range results {
		if math.IsNaN(v) {
			v = math.NaN() // its sign and payload do differ between processors
		}
		fmt.Fprintf(hash, "%016x", math.Float64bits(v))
	}
	fmt.Fprintf(d, "%s %.8x\n", name, hash.Sum(nil))
}

func (d *digests) addSequence(name string, n int, result func(i int) float64) {
	results := make([]float64, n)
	for i := range results {
		results[i] = result(i)
	}
	d.add(name, results)
}

// addScalars perturbs the arguments of the accuracy test.
func (d *digests) addScalars(exact map[string][][]float64) {
	for _, s := range scalarFunctions {
		r, rows := NewRand(1), exact[s.name]
		d.addSequence(s.name, 2000, func(i int) float64 {
			args := slices.Clone(rows[i%len(rows)])
			for k := range args {
				args[k] *= 0.75 + float64(r.Float64()/4)
			}
			return s.f(args)
		})
	}
}

func (d *digests) addRandom() {
	r := NewRand(1)
	d.addSequence("Float64", 1000, func(int) float64 { return r.Float64() })
	d.addSequence("Split", 1000, func(i int) float64 { return r.Split(uint64(i)).Float64() })
	d.addSequence("IntN", 1000, func(i int) float64 { return float64(r.IntN(i + 1)) })
	d.addSequence("Perm", 100, func(i int) float64 { return float64(r.Perm(100)[i]) })
	d.addSequence("Normal", 1000, func(int) float64 { return r.Normal() })
	d.addSequence("Gamma", 1000, func(i int) float64 { return r.Gamma(float64(i+1) / 100) })
	d.addSequence("ChiSquare", 1000, func(i int) float64 { return r.ChiSquare(float64(i + 1)) })
}

func (d *digests) addVectors() {
	x, y := sampleNormals(NewRand(1), 5000), sampleNormals(NewRand(2), 5000)
	sorted := slices.Sorted(slices.Values(x))
	d.addSequence("Sum", 70, func(i int) float64 { return Sum(x[:i*i]) })
	d.addSequence("Mean", 70, func(i int) float64 { return Mean(x[:i*i]) })
	d.addSequence("Variance", 70, func(i int) float64 { return Variance(x[:i*i]) })
	d.addSequence("Dot", 70, func(i int) float64 { return Dot(x[:i*i], y[:i*i]) })
	d.addSequence("Quantile", 1000, func(i int) float64 { return Quantile(sorted[:50], float64(i)/999) })
	Axpy(0.3, x, y)
	d.add("Axpy", y)
	ExpSlice(y, x)
	d.add("ExpSlice", y)
}

func (d *digests) addMatrices() error {
	r := NewRand(1)
	x, v := newRandomMatrix(r, 300, 21), sampleNormals(r, 21)
	weights := make([]float64, x.Rows)
	MulVec(weights, x, v)
	d.add("MulVec", weights)
	d.add("Gram", slices.Concat(computeGram(x, weights).Data, computeGram(newRandomMatrix(r, 300, 3), weights).Data))

	a := computeGram(x, nil)
	c := NewSemidefiniteCholesky(a, 1e-10)
	d.add("Cholesky", slices.Concat(c.L.Data, c.Solve(v), c.Inverse().Data))
	values, vectors, err := EigenSym(a)
	if err != nil {
		return err
	}
	d.add("EigenSym", slices.Concat(values, vectors.Data))
	return nil
}
