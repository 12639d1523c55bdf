// Package num provides numerical functions whose results are bit-identical on every
// processor, with or without vector instructions, and at any number of threads.
//
// IEEE 754 specifies the result of +, -, ×, ÷ and the square root, and every function
// here applies those in a fixed order. There are four sources of nondeterminism:
//
//   - The compiler emits fused multiply-adds on arm64. Writing float64(x*y) + z prevents that.
//   - The transcendental functions of package math differ between processors. [Exp],
//     [Log], [Pow] and the distribution functions replace them.
//   - Threads finish in any order. Package parallel uses fixed chunks and merges them
//     in order, and [Rand.Split] gives each chunk its own stream.
//   - Vector widths differ. A function of package kernel either computes each result in
//     one lane, or sums over a fixed number of logical lanes.
//
// The command internal/portable checks the whole module for the first two.
package num
