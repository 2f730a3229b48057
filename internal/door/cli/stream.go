package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/natefinch/atomic"
	"github.com/spf13/cobra"
)

// reading gives fn a file, or standard input for "-", and names the file in an error.
func reading(command *cobra.Command, path string, fn func(io.Reader) error) error {
	if path == "-" {
		return fn(command.InOrStdin())
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := fn(file); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// creating has fn write a new, private file, which gets its name only once it is whole. "-" is standard output.
func creating(command *cobra.Command, path string, fn func(io.Writer) error) error {
	if path == "-" {
		return fn(command.OutOrStdout())
	}
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s exists already, and is not overwritten", path)
	}
	file, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".partial-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(file.Name())
	if err := errors.Join(fn(file), file.Sync(), file.Close()); err != nil {
		return err
	}
	return atomic.ReplaceFile(file.Name(), path)
}
