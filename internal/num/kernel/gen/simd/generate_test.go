package simd

import (
	"strings"
	"testing"
)

func TestAVX2IsLimitedToSixteenRegisters(t *testing.T) {
	for registers, fits := range map[int]bool{16: true, 17: false} {
		_, err := assembleAMD64("test", []Kernel{{Name: "Fill", Signature: "(x []float64)", Body: func(m *Machine) {
			x := m.Slice("x")
			for _, v := range m.Zeros(registers * m.Lanes) {
				m.Store(x, v)
			}
		}}})
		if fits && err != nil || !fits && (err == nil || !strings.Contains(err.Error(), "16 vector registers")) {
			t.Errorf("%d registers: got %v", registers, err)
		}
	}
}
