package cache

import (
	"encoding/binary"
	"hash/crc32"
	"slices"
)

// A stored record consists of a body, one of these encoding bytes, and a checksum.
const (
	inlineEncoding   = 0 // the body is the record
	indirectEncoding = 1 // the body is the digest of an artifact that contains the record
)

// SetRecord implements [Backend]. Neither another process nor a run after a crash sees the record
// without the artifacts that were put before it.
func (s *Store) SetRecord(k Key, record []byte) error {
	body, encoding := record, byte(inlineEncoding)
	if len(record) > maxInlineSize {
		d, err := s.Put(record)
		if err != nil {
			return err
		}
		body, encoding = d[:], indirectEncoding
	}
	s.accessed.add(recordKey(k))
	return s.queue.add(&entry{key: recordKey(k), value: appendChecksum(k, slices.Concat(body, []byte{encoding}))})
}

// Record implements [Backend].
func (s *Store) Record(k Key) ([]byte, error) {
	value, err := s.lookup(recordKey(k))
	if err != nil {
		return nil, err
	}
	payload, ok := cutChecksum(k, value)
	if !ok || len(payload) == 0 {
		s.queue.addTombstone(recordKey(k))
		return nil, s.reportCorruption("record", k)
	}
	body, encoding := slices.Clip(payload[:len(payload)-1]), payload[len(payload)-1]
	if encoding == indirectEncoding && len(body) == len(Digest{}) {
		return s.Get(Digest(body))
	}
	return body, nil
}

// appendChecksum appends the checksum of k and payload to payload.
func appendChecksum(k Key, payload []byte) []byte {
	return binary.LittleEndian.AppendUint32(payload, computeChecksum(k, payload))
}

// cutChecksum is the inverse of appendChecksum. It reports whether the checksum matches.
func cutChecksum(k Key, value []byte) (payload []byte, ok bool) {
	end := len(value) - crc32.Size
	if end < 0 {
		return nil, false
	}
	return value[:end], computeChecksum(k, value[:end]) == binary.LittleEndian.Uint32(value[end:])
}

// computeChecksum includes k, so that a record stored under the wrong key is detected.
func computeChecksum(k Key, payload []byte) uint32 {
	return crc32.Update(crc32.ChecksumIEEE(k[:]), crc32.IEEETable, payload)
}
