package main

import (
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

const gonum = "gonum.org/v1/gonum/"

// exactMath lists the functions of package math that have one possible result.
var exactMath = strings.Fields(`
	Abs Ceil Copysign Dim Float32bits Float32frombits Float64bits Float64frombits Floor Frexp Ilogb Inf IsInf IsNaN
	Ldexp Logb Max Min Mod Modf NaN Nextafter Nextafter32 Pow10 Remainder Round RoundToEven Signbit Sqrt Trunc`)

// Seeded generators and their integer-based methods are allowed. The top-level
// functions of the rand packages are seeded by the system, and are not.
var (
	randConstructors = strings.Fields("New NewChaCha8 NewPCG NewSource")
	exactRandMethods = strings.Fields(`
		Float32 Float64 Int Int31 Int31n Int32 Int32N Int63 Int63n Int64 Int64N IntN Intn Perm Read Seed Shuffle
		Uint Uint32 Uint32N Uint64 Uint64N UintN`)
)

// exactGonum lists the packages of gonum that do no floating-point arithmetic.
var exactGonum = strings.Fields("graph graph/iterator graph/simple graph/topo graph/traverse")

// findInexactFunctions finds every reference to an inexact function, called or not.
func findInexactFunctions(p *packages.Package) []finding {
	var findings []finding
	for name, object := range p.TypesInfo.Uses {
		if f, ok := object.(*types.Func); ok && f.Pkg() != nil && !isAllowed(f) {
			position := p.Fset.Position(name.Pos())
			message := f.Pkg().Name() + "." + f.Name() + " is not known to be bit-identical across processors; use internal/num"
			findings = append(findings, finding{position.Filename, position.Line, message})
		}
	}
	return findings
}

func isAllowed(f *types.Func) bool {
	switch path := f.Pkg().Path(); path {
	case "math":
		return slices.Contains(exactMath, f.Name())
	case "math/cmplx":
		return false
	case "math/rand", "math/rand/v2":
		if f.Signature().Recv() == nil {
			return slices.Contains(randConstructors, f.Name())
		}
		return slices.Contains(exactRandMethods, f.Name())
	default:
		inner, isGonum := strings.CutPrefix(path, gonum)
		return !isGonum || slices.Contains(exactGonum, inner)
	}
}
