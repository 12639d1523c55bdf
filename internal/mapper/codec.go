package mapper

import "encoding/binary"

// MarshalBinary encodes the forest as little-endian arrays, which a sweep decodes
// many times faster than individually encoded numbers.
func (f *Forest) MarshalBinary() (b []byte, err error) {
	put := func(array any) {
		if err == nil {
			b, err = binary.Append(b, binary.LittleEndian, array)
		}
	}
	put([]int32{int32(f.Rows), int32(len(f.Trees))})
	for _, t := range f.Trees {
		put([]int32{int32(len(t.Intervals)), int32(len(t.Rows))})
		put(t.Intervals)
		put(t.Rows)
		put(t.Heights)
		put(t.Diameter)
	}
	return b, err
}

// UnmarshalBinary is the inverse of MarshalBinary.
func (f *Forest) UnmarshalBinary(b []byte) (err error) {
	get := func(array any) {
		if err == nil {
			var n int
			n, err = binary.Decode(b, binary.LittleEndian, array)
			b = b[n:]
		}
	}
	sizes := make([]int32, 2)
	get(sizes)
	f.Rows, f.Trees = int(sizes[0]), make([]Tree, sizes[1])
	for i := range f.Trees {
		if get(sizes); err != nil {
			return err
		}
		t := &f.Trees[i]
		t.Intervals, t.Rows, t.Heights = make([]int32, sizes[0]), make([]int32, sizes[1]), make([]float64, sizes[1]-1)
		get(t.Intervals)
		get(t.Rows)
		get(t.Heights)
		get(&t.Diameter)
	}
	return err
}
