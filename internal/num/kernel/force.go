package kernel

import "math"

// BatchSize is the number of points that ApplyForce and Gather process.
const BatchSize = 128

// Clamping a squared distance to these bounds keeps its power a normal floating-point number.
const (
	minSquaredDistance, maxSquaredDistance = 1e-12, 1e12
	maxStep                                = 4
)

// GatherGo sets dst[k*BatchSize+i] to points[indices[i]][k].
func GatherGo(dst *[512]float32, points [][4]float32, indices *[128]int32) {
	for i, index := range indices {
		p := &points[min(uint(uint32(index)), uint(len(points)-1))]
		dst[i], dst[BatchSize+i], dst[2*BatchSize+i], dst[3*BatchSize+i] = p[0], p[1], p[2], p[3]
	}
}

// ApplyForceGo updates axes by the formula of num.Force; factors is scratch space.
func ApplyForceGo(axes [][128]float32, others []float32, stride int, rates, factors *[128]float32, a, b, repulsion, attraction, softening float32) {
	clear(factors[:])
	for k := range axes {
		axis := &axes[k]
		for i, other := range (*[BatchSize]float32)(others[k*stride:]) {
			difference := axis[i] - other
			factors[i] += float32(difference * difference)
		}
	}
	for i, s := range factors {
		s = lesser(greater(s, minSquaredDistance), maxSquaredDistance)
		p := float32(a * approximateExp2(float32(b*approximateLog2(s))))
		factors[i] = (repulsion - float32(attraction*p)) / ((softening + s) * (1 + p))
	}
	for k := range axes {
		axis := &axes[k]
		for i, other := range (*[BatchSize]float32)(others[k*stride:]) {
			step := lesser(greater((axis[i]-other)*factors[i], -maxStep), maxStep)
			axis[i] += float32(step * rates[i])
		}
	}
}

// approximateLog2 interprets the bits of a positive x as an integer, which is linear between
// powers of two, and corrects the error with a polynomial in the mantissa m.
func approximateLog2(x float32) float32 {
	const one = 0x3f800000
	bits := math.Float32bits(x)
	linear := float32(float32(int32(bits-one)) * 0x1p-23)
	m := math.Float32frombits(bits&(1<<23-1) | one)
	return linear + (-1.505615 + float32(m*(3.049617+float32(m*(-2.099402+float32(m*(0.6355111+float32(m*-0.08001088))))))))
}

// approximateExp2 splits x into an integer, which is added to the exponent, and a remainder
// in [-½, ½]. Adding 1.5·2²³ leaves the integer in the low bits.
func approximateExp2(x float32) float32 {
	const roundingShift = 0x1.8p23
	shifted := x + roundingShift
	r := x - (shifted - roundingShift)
	power := 0.9999289 + float32(r*(0.6932762+float32(r*(0.2426041+float32(r*0.05508868)))))
	return math.Float32frombits(math.Float32bits(power) + math.Float32bits(shifted)<<23)
}
