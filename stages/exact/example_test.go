package exact_test

import (
	"fmt"
	"log"

	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/exact"
)

func Example() {
	logs := []float64{exact.Log10(1), exact.Log10(10), exact.Log10(1000)}
	fmt.Printf("%.4f\n", exact.Mean(logs))
	// Output: 1.3333
}

// The chunks do not depend on the number of threads, so neither does the rounding of the sum.
func ExampleReduce() {
	env, x := new(stages.Env), []float64{1, 2, 3, 4, 5}
	sumOfSquares, err := exact.Reduce(env.Workers, len(x), 2,
		func(lo, hi int) float64 { return exact.Dot(x[lo:hi], x[lo:hi]) },
		func(a, b float64) float64 { return a + b })
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(sumOfSquares)
	// Output: 55
}
