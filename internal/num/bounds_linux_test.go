package num

import (
	"os"
	"slices"
	"syscall"
	"testing"
	"unsafe"
)

// allocateGuardedPage returns a page of numbers that is followed by an unreadable guard page.
func allocateGuardedPage(t *testing.T) []float64 {
	t.Helper()
	page := os.Getpagesize()
	memory, err := syscall.Mmap(-1, 0, 2*page, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_PRIVATE|syscall.MAP_ANON)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = syscall.Munmap(memory) })
	if err := syscall.Mprotect(memory[page:], syscall.PROT_NONE); err != nil {
		t.Fatal(err)
	}
	numbers := unsafe.Slice((*float64)(unsafe.Pointer(&memory[0])), page/8)
	copy(numbers, sampleNormals(NewRand(1), len(numbers)))
	return numbers
}

// A kernel that read past the end of a slice would crash here.
func TestKernelsDoNotReadOutOfBounds(t *testing.T) {
	page := allocateGuardedPage(t)
	runKernels := func(data []float64) []float64 {
		m := &Matrix{Rows: 3, Cols: len(data) / 3, Data: data}
		x := m.Row(2)
		y, product := make([]float64, m.Cols), make([]float64, m.Rows)
		ExpSlice(y, x)
		Axpy(Sum(x)+Dot(x, x), x, y)
		MulVec(product, m, x)
		return slices.Concat(y, product, computeGram(m, data[len(data)-3:]).Data)
	}
	forEachLevel(t, func(t *testing.T) {
		for cols := 1; cols < 40; cols++ {
			data := page[len(page)-3*cols:]
			if !slices.Equal(runKernels(data), runKernels(slices.Clone(data))) {
				t.Errorf("%d columns: the results depend on the address", cols)
			}
		}
	})
}
