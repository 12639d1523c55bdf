package cache

import (
	"encoding/hex"

	"github.com/zeebo/blake3"
)

// A Digest is the BLAKE3 hash of an artifact.
type Digest [32]byte

// String returns the digest in hexadecimal.
func (d Digest) String() string { return hex.EncodeToString(d[:]) }

// ParseDigest is the inverse of [Digest.String].
func ParseDigest(s string) (Digest, bool) {
	b, err := hex.DecodeString(s)
	if err != nil || len(b) != len(Digest{}) {
		return Digest{}, false
	}
	return Digest(b), true
}

// A Key identifies a task: it is the hash of everything that the result depends on.
type Key [32]byte

// String returns the key in hexadecimal.
func (k Key) String() string { return hex.EncodeToString(k[:]) }

// Sum returns the digest of b.
func Sum(b []byte) Digest { return blake3.Sum256(b) }

// A Hasher computes the digest of a stream.
type Hasher struct{ state *blake3.Hasher }

// NewHasher returns a Hasher for an empty stream.
func NewHasher() *Hasher { return &Hasher{blake3.New()} }

// Write adds b to the stream. It never fails.
func (h *Hasher) Write(b []byte) (int, error) { return h.state.Write(b) }

// Digest returns the digest of the bytes written so far.
func (h *Hasher) Digest() Digest {
	var d Digest
	h.state.Sum(d[:0])
	return d
}
