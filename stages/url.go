package stages

import (
	"encoding/hex"
	"errors"
	"net/url"
)

// A URL is a parameter that locates a file to download. The task's key includes the file's digest and
// not the URL, so changing the mirror does not invalidate the cache.
type URL struct{ address *url.URL }

// IsSet reports whether the step specifies a URL.
func (u URL) IsSet() bool { return u.address != nil }

// Address returns the complete URL, which may contain a password or a token.
func (u URL) Address() string { return u.address.String() }

// String returns the URL without user information and query, for messages and published output.
func (u URL) String() string {
	if !u.IsSet() {
		return ""
	}
	return (&url.URL{Scheme: u.address.Scheme, Host: u.address.Host, Path: u.address.Path}).String()
}

// UnmarshalText accepts an HTTP or HTTPS address.
func (u *URL) UnmarshalText(text []byte) error {
	if len(text) == 0 {
		return nil
	}
	address, err := url.Parse(string(text))
	if err != nil || address.Scheme != "https" && address.Scheme != "http" || address.Host == "" {
		return errors.New("expected a URL that starts with https:// or http://; use path for a local file")
	}
	u.address = address
	return nil
}

// MarshalText returns nil, because the URL is not part of the task's key.
func (URL) MarshalText() ([]byte, error) { return nil, nil }

// A Download is a remote file, pinned by its SHA-256 digest.
type Download struct {
	URL    URL
	SHA256 [32]byte
	// Destination is set by the engine to the downloaded file before the stage runs.
	Destination *File
}

// ParseSHA256 parses a hexadecimal digest as sha256sum prints it, in either letter case.
func ParseSHA256(text string) (sum [32]byte, ok bool) {
	b, err := hex.DecodeString(text)
	copy(sum[:], b)
	return sum, err == nil && len(b) == len(sum)
}

// A Downloader is a stage that can read a remote file. The engine downloads it only when the task is
// computed, so it is not available in Check. The digest must be one of the stage's parameters.
type Downloader interface {
	// Download returns nil if the step specifies no URL.
	Download() *Download
}
