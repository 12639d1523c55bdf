package jaccard

import "fmt"

// The worked example of Dagliati et al. 2020, section 2.1.
func ExampleIndex_Similarities() {
	trajectories := NewIndex([][]int32{
		{41, 37, 30, 22, 15, 8, 1},
		{41, 42, 43, 39, 32, 24, 17, 10, 3},
		{41, 42, 43, 39, 40, 33, 34, 26, 19, 12, 5},
	}, 44)
	similarities := make([]float64, 3)
	trajectories.Similarities(similarities, []int32{41, 42, 43, 39, 40, 33, 34, 26, 27, 19})
	fmt.Printf("%.4f\n", similarities)
	// Output: [0.0625 0.2667 0.7500]
}
