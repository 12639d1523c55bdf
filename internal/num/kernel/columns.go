package kernel

// VecMulGo sets dst to Σ v[i]·(row i of x), summed in order.
func VecMulGo(dst, v, x []float64) {
	clear(dst)
	for i, weight := range v {
		AxpyGo(weight, x[i*len(dst):][:len(dst)], dst)
	}
}

// ShiftColumnsGo stores the maximum of each column in maxScore, subtracts it, and clamps at floor.
func ShiftColumnsGo(maxScore, x []float64, rows int, floor float64) {
	copy(maxScore, x)
	for i := range rows {
		for j, v := range x[i*len(maxScore):][:len(maxScore)] {
			maxScore[j] = greater(maxScore[j], v)
		}
	}
	for i := range rows {
		row := x[i*len(maxScore):][:len(maxScore)]
		for j, v := range row {
			row[j] = greater(v-maxScore[j], floor)
		}
	}
}

// ScaleColumnsGo divides each column by its sum, and stores 1/sum in maxProbability.
func ScaleColumnsGo(maxProbability, x []float64, rows int) {
	clear(maxProbability)
	for i := range rows {
		for j, v := range x[i*len(maxProbability):][:len(maxProbability)] {
			maxProbability[j] += v
		}
	}
	for j, total := range maxProbability {
		maxProbability[j] = 1 / total
	}
	for i := range rows {
		row := x[i*len(maxProbability):][:len(maxProbability)]
		for j := range row {
			row[j] *= maxProbability[j]
		}
	}
}

// AddSquaredCombinationGo adds (Σ weights[j]·(row j)[i])² to each dst[i].
func AddSquaredCombinationGo(dst, weights, rows []float64) {
	for i := range dst {
		sum := 0.0
		for j, w := range weights {
			sum += float64(w * rows[j*len(dst)+i])
		}
		dst[i] += float64(sum * sum)
	}
}
