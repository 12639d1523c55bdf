package lock

import (
	"bytes"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/phenoloom/phenoloom/cache"
)

// A Digest identifies content without disclosing it. A digest keyed with a secret starts with that
// secret's tag and a colon.
type Digest string

// A Secret is a set of digests of private data, none of which is ever published.
//
// An unkeyed hash of low-entropy content, such as a table with one masked count or a filter on one id,
// can be inverted by enumeration. A hash keyed with a secret can be inverted only with the data.
type Secret []cache.Digest

// With returns the union of two secrets.
func (s Secret) With(other ...cache.Digest) Secret {
	union := slices.Concat(s, other)
	slices.SortFunc(union, func(a, b cache.Digest) int { return bytes.Compare(a[:], b[:]) })
	return slices.Compact(union)
}

// Digest returns the published digest of content, keyed with s.
func (s Secret) Digest(content cache.Digest) Digest {
	h := cache.NewHasher()
	h.Write([]byte("phenoloom lock\x00"))
	for _, part := range s {
		h.Write(part[:])
	}
	tag := h.Digest()
	h.Write([]byte{0}) // so that no digest is the tag of a larger secret
	h.Write(content[:])
	sum := h.Digest()
	if len(s) == 0 {
		return Digest(hex.EncodeToString(sum[:16]))
	}
	return Digest(hex.EncodeToString(tag[:3]) + ":" + hex.EncodeToString(sum[:16]))
}

// comparableTo reports whether two digests were made with the same secret.
func (d Digest) comparableTo(other Digest) bool { return d.tag() == other.tag() }

func (d Digest) tag() Digest { return d[:strings.IndexByte(string(d), ':')+1] }
