package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/cespare/xxhash/v2"

	"github.com/phenoloom/phenoloom/cache"
	"github.com/phenoloom/phenoloom/stages"
)

// A File is a [Source] on a local file system.
type File struct {
	param       *stages.File
	name, path  string
	partitions  string       // the keys and values that the path gives a member of a file set
	fingerprint *Fingerprint // nil until Fingerprint is called
}

// NewFile returns the source for a file parameter that resolves to path, and makes param readable.
func NewFile(param *stages.File, path string, size int64) *File {
	f := &File{param: param, name: param.Path, path: path}
	param.Size, param.Open = size, f.open
	return f
}

// Fingerprint hashes the file on every run: neither size nor modification time proves that it is unchanged.
func (f *File) Fingerprint(ctx context.Context, r *Resolver) (*Fingerprint, error) {
	once, _ := r.fingerprints.LoadOrStore(f.path, sync.OnceValues(func() (Fingerprint, error) { return hashFile(ctx, f.path) }))
	fingerprint, err := once.(func() (Fingerprint, error))()
	fingerprint.Name, f.param.Digest = f.name, fingerprint.Digest.String()
	if f.partitions != "" {
		fingerprint.Digest = cache.Sum([]byte(f.param.Digest + f.partitions))
	}
	f.fingerprint = &fingerprint
	return f.fingerprint, err
}

// Prepare does nothing.
func (*File) Prepare(context.Context, *Resolver) error { return nil }

func (f *File) open() (stages.Content, error) {
	if f.fingerprint == nil {
		return os.Open(f.path)
	}
	return f.fingerprint.Open()
}

func hashFile(ctx context.Context, path string) (Fingerprint, error) {
	file, err := os.Open(path)
	if err != nil {
		return Fingerprint{}, err
	}
	defer file.Close()
	digest, checksum := cache.NewHasher(), xxhash.New()
	// Hashing one buffer overlaps with reading the next.
	var hashing sync.WaitGroup
	defer hashing.Wait()
	buffer, other := make([]byte, 4<<10), make([]byte, 4<<10)
	for size := int64(0); ctx.Err() == nil; buffer, other = other, buffer {
		if size > 0 && len(buffer) < maxBufferBytes {
			buffer = make([]byte, 16*len(buffer))
		}
		n, err := file.Read(buffer)
		content := buffer[:n]
		size += int64(n)
		checksum.Write(content)
		hashing.Wait()
		if errors.Is(err, io.EOF) {
			return Fingerprint{Path: path, Digest: digest.Digest(), Size: size, Checksum: checksum.Sum64()}, nil
		} else if err != nil {
			return Fingerprint{}, err
		}
		hashing.Go(func() { digest.Write(content) })
	}
	return Fingerprint{}, ctx.Err()
}

const maxBufferBytes = 1 << 20

// Open opens the file at f.Path. Reading fails at the end of the file if the content no longer matches f.
func (f *Fingerprint) Open() (stages.Content, error) {
	file, err := os.Open(f.Path)
	if err != nil {
		return nil, err
	}
	return &verifiedFile{file, f, xxhash.New()}, nil
}

type verifiedFile struct {
	stages.Content
	expected *Fingerprint
	checksum *xxhash.Digest
}

func (v *verifiedFile) Read(b []byte) (int, error) {
	n, err := v.Content.Read(b)
	v.checksum.Write(b[:n])
	if errors.Is(err, io.EOF) && v.checksum.Sum64() != v.expected.Checksum {
		return n, fmt.Errorf("%s changed during the run; run again", v.expected.Name)
	}
	return n, err
}
