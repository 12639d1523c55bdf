package draw

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/plot/vg"
)

const (
	maxPivots      = 48 // distant nodes that determine the global shape
	maxNeighbors   = 48 // nearest nodes that determine the local spacing
	iterationCount = 80
)

// A stressTerm is a weighted target distance to another node.
type stressTerm struct {
	to             int
	length, weight float64
}

// minimizeStress lays out a connected graph by sparse stress majorization. It starts from pivot MDS,
// and then moves each node in turn to the weighted mean of the positions that its terms imply.
func minimizeStress(neighbors [][]int) []vg.Point {
	if len(neighbors) == 1 {
		return make([]vg.Point, 1)
	}
	pivots, distances := choosePivots(neighbors)
	terms := buildStressTerms(neighbors, pivots, distances)
	x, y := computePivotMDS(distances)
	for range iterationCount {
		for i, nodeTerms := range terms {
			var sumX, sumY, total float64
			for _, s := range nodeTerms {
				dx, dy := x[i]-x[s.to], y[i]-y[s.to]
				ratio := s.length / math.Sqrt(dx*dx+dy*dy+1e-12)
				sumX += s.weight * (x[s.to] + ratio*dx)
				sumY += s.weight * (y[s.to] + ratio*dy)
				total += s.weight
			}
			x[i], y[i] = sumX/total, sumY/total
		}
	}
	points := make([]vg.Point, len(x))
	for i := range points {
		points[i] = newPoint(x[i], y[i])
	}
	return points
}

// searchBreadthFirst returns up to limit nodes in order of distance from start, and sets their distances, which must be -1 on entry.
func searchBreadthFirst(neighbors [][]int, start, limit int, distance []float64) []int {
	visited := []int{start}
	distance[start] = 0
	for i := 0; i < len(visited); i++ {
		for _, next := range neighbors[visited[i]] {
			if len(visited) == limit {
				return visited
			}
			if distance[next] < 0 {
				distance[next] = distance[visited[i]] + 1
				visited = append(visited, next)
			}
		}
	}
	return visited
}

// choosePivots selects pivots by farthest-point sampling, and returns the distances from each pivot to every node.
func choosePivots(neighbors [][]int) (pivots []int, distances [][]float64) {
	n := len(neighbors)
	nearest := slices.Repeat([]float64{math.Inf(1)}, n)
	for range min(n, maxPivots) {
		pivot := slices.Index(nearest, slices.Max(nearest))
		distance := slices.Repeat([]float64{-1}, n)
		searchBreadthFirst(neighbors, pivot, n, distance)
		for i, d := range distance {
			nearest[i] = min(nearest[i], d)
		}
		pivots, distances = append(pivots, pivot), append(distances, distance)
	}
	return pivots, distances
}

// buildStressTerms returns each node's terms: one per nearby node, and one per remaining pivot, weighted by the number of nodes that a pivot represents.
func buildStressTerms(neighbors [][]int, pivots []int, distances [][]float64) [][]stressTerm {
	pivotWeight := max(1, float64(len(neighbors))/float64(2*len(pivots)))
	terms := make([][]stressTerm, len(neighbors))
	distance := slices.Repeat([]float64{-1}, len(neighbors))
	for i := range terms {
		near := searchBreadthFirst(neighbors, i, maxNeighbors+len(neighbors[i]), distance)
		terms[i] = make([]stressTerm, 0, len(near)+len(pivots))
		for p, pivot := range pivots {
			if d := distances[p][i]; distance[pivot] < 0 {
				terms[i] = append(terms[i], stressTerm{pivot, d, pivotWeight / (d * d)})
			}
		}
		for _, j := range near {
			if d := distance[j]; d > 0 {
				terms[i] = append(terms[i], stressTerm{j, d, 1 / (d * d)})
			}
			distance[j] = -1
		}
	}
	return terms
}

// computePivotMDS returns the two leading singular vectors of the double-centered squared distances, scaled to
// the graph's diameter. Deterministic jitter separates nodes that have equal distances to all pivots.
func computePivotMDS(distances [][]float64) (x, y []float64) {
	n := len(distances[0])
	rows := make([][]float64, len(distances))
	means := make([]float64, n)
	diameter := 0.0
	for p, distance := range distances {
		rows[p] = make([]float64, n)
		mean := floats.Dot(distance, distance) / float64(n)
		for i, d := range distance {
			rows[p][i] = d*d - mean
			diameter = max(diameter, d)
		}
		floats.AddScaled(means, 1/float64(len(rows)), rows[p])
	}
	for _, row := range rows {
		floats.AddScaled(row, -1, means)
	}
	noise := rand.New(rand.NewPCG(1, 2))
	x, first := findLeadingSingularVector(rows, noise)
	for _, row := range rows {
		floats.AddScaled(row, -floats.Dot(row, x), x)
	}
	y, second := findLeadingSingularVector(rows, noise)
	scale := diameter / (slices.Max(x) - slices.Min(x))
	for i := range x {
		x[i] = scale*x[i] + 0.05*noise.Float64()
		y[i] = scale*math.Sqrt(math.Sqrt(second/first))*y[i] + 0.05*noise.Float64()
	}
	return x, y
}

// findLeadingSingularVector returns the first right singular vector, by power iteration, and its squared singular value.
func findLeadingSingularVector(rows [][]float64, noise *rand.Rand) (v []float64, eigenvalue float64) {
	v = make([]float64, len(rows[0]))
	next := make([]float64, len(v))
	for i := range v {
		v[i] = noise.Float64()
	}
	for range 30 {
		clear(next)
		for _, row := range rows {
			floats.AddScaled(next, floats.Dot(row, v), row)
		}
		clear(v)
		eigenvalue = math.Sqrt(floats.Dot(next, next))
		floats.AddScaled(v, 1/max(eigenvalue, 1e-12), next)
	}
	return v, eigenvalue
}
