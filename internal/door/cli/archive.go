package cli

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
)

const (
	overwriteUsage = "replace the files and folders of an earlier export"
	// maxUnpackedBytes is far above what a server takes, and keeps a zip from filling the disk.
	maxUnpackedBytes = 4 << 30
)

func isZip(path string) bool { return strings.EqualFold(filepath.Ext(path), ".zip") }

// download saves a zip, or unpacks one of its folders. Nothing is replaced until all of it has arrived.
func (r remote) download(ctx context.Context, path, within, to string, overwrite bool) error {
	folder := to
	if isZip(to) {
		folder = filepath.Dir(to)
	}
	if err := os.MkdirAll(folder, 0o750); err != nil {
		return err
	}
	staging, err := os.MkdirTemp(folder, ".countersign-") // there, so that its files can be moved into place
	if err != nil {
		return err
	}
	defer os.RemoveAll(staging)
	file, err := os.Create(filepath.Join(staging, "download"))
	if err != nil {
		return err
	}
	if err := errors.Join(r.do(ctx, http.MethodGet, path, nil, file), file.Close()); err != nil {
		return err
	}
	unpacked := filepath.Join(staging, "unpacked")
	if err := unpack(file.Name(), within, unpacked); err != nil {
		return fmt.Errorf("the server's answer is not a whole export: %w", err)
	}
	moves := map[string]string{file.Name(): to}
	if !isZip(to) {
		entries, err := os.ReadDir(unpacked)
		if clear(moves); err != nil {
			return err
		}
		for _, entry := range entries {
			moves[filepath.Join(unpacked, entry.Name())] = filepath.Join(to, entry.Name())
		}
	}
	if err := move(moves, overwrite); err != nil {
		return err
	}
	return show(r, map[string]string{"path": to}, func(any) { r.printf("Wrote %s.\n", to) })
}

func move(moves map[string]string, overwrite bool) error {
	for _, to := range moves {
		if _, err := os.Lstat(to); err == nil && !overwrite {
			return fmt.Errorf("%s exists; name another place, or give --overwrite", to)
		}
	}
	for from, to := range moves {
		if err := errors.Join(os.RemoveAll(to), os.Rename(from, to)); err != nil {
			return err
		}
	}
	return nil
}

func unpack(path, within, to string) error {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return fmt.Errorf("%s: %w", filepath.Base(path), err)
	}
	defer archive.Close() //nolint:errcheck // it is only read
	var size uint64
	for _, file := range archive.File {
		if size += min(file.UncompressedSize64, maxUnpackedBytes); size >= maxUnpackedBytes {
			return fmt.Errorf("%s holds more than %d GiB", path, maxUnpackedBytes>>30)
		} else if file.Mode()&fs.ModeSymlink != 0 {
			return fmt.Errorf("%q is a link, which an export cannot hold", file.Name)
		}
	}
	files, err := fs.Sub(archive, within)
	if err != nil {
		return err
	}
	return os.CopyFS(to, files)
}
