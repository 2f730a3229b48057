//go:build unix

package tests

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
)

const (
	diskSize = 4 << 30
	// diskSlack is what is left of the disk to be filled.
	diskSlack = 8 << 20
)

// disk is a folder which, where the test may mount a tmpfs on it, can be made to run out of space.
type disk struct {
	t       *testing.T
	Path    string
	CanFill bool
}

func newDisk(t *testing.T) *disk {
	path, err := os.MkdirTemp("", "countersign-crash-") // PostgreSQL's user could not enter t.TempDir
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(path) })
	d := &disk{t: t, Path: path}
	output, err := exec.Command("mount", "-t", "tmpfs", "-o", fmt.Sprint("size=", diskSize), "tmpfs", path).CombinedOutput()
	if d.CanFill = err == nil; d.CanFill {
		t.Cleanup(func() { mustRun(t, exec.Command("umount", "--lazy", path)) })
	} else {
		t.Logf("the disk will never be full, since no tmpfs could be mounted: %v: %s", err, output)
	}
	return d
}

// Fill leaves no byte free until makeRoom is called.
func (d *disk) Fill() (makeRoom func()) {
	var space syscall.Statfs_t
	if err := syscall.Statfs(d.Path, &space); err != nil {
		d.t.Fatal(err)
	}
	d.resize((space.Blocks-space.Bfree)*uint64(space.Bsize) + diskSlack)
	ballast := filepath.Join(d.Path, "ballast")
	if err := os.WriteFile(ballast, make([]byte, 2*diskSlack), 0o600); !errors.Is(err, syscall.ENOSPC) {
		d.t.Fatalf("filling the disk: %v", err)
	}
	return func() {
		d.resize(diskSize)
		if err := os.Remove(ballast); err != nil {
			d.t.Fatal(err)
		}
	}
}

func (d *disk) resize(bytes uint64) {
	mustRun(d.t, exec.Command("mount", "-o", fmt.Sprint("remount,size=", bytes), d.Path))
}

func mustRun(t *testing.T, command *exec.Cmd) {
	t.Helper()
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", command, err, output)
	}
}

// cluster is a PostgreSQL server of the test's own, on a Unix socket.
type cluster struct {
	*process
	t                *testing.T
	URL              string
	programs, folder string
	// owner is set for root, as whom PostgreSQL refuses to run.
	owner *syscall.Credential
}

func newCluster(t *testing.T, on *disk) *cluster {
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb") // Debian keeps it off the path
	if path, err := exec.LookPath("initdb"); err == nil {
		found = append(found, path)
	}
	if found == nil {
		t.Skip("PostgreSQL's initdb is not installed")
	}
	c := &cluster{t: t, programs: filepath.Dir(found[len(found)-1]), folder: filepath.Join(on.Path, "postgres")}
	c.URL = "postgres://postgres@/postgres?host=" + url.QueryEscape(c.folder)
	if os.Geteuid() == 0 {
		account, err := user.Lookup("postgres")
		if err != nil {
			t.Fatal(err)
		}
		uid, _ := strconv.Atoi(account.Uid) // both are numbers on Unix
		gid, _ := strconv.Atoi(account.Gid)
		c.owner = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
		if err := os.Chown(on.Path, uid, gid); err != nil {
			t.Fatal(err)
		}
	}
	// With small segments, the write-ahead log can run out of space too.
	mustRun(t, c.program("initdb", "-A", "trust", "-U", "postgres", "-E", "UTF8", "--no-locale", "--no-sync", "--wal-segsize=1"))
	c.Start()
	return c
}

func (c *cluster) program(name string, args ...string) *exec.Cmd {
	command := exec.Command(filepath.Join(c.programs, name), append(args, "-D", c.folder)...)
	command.Dir, command.SysProcAttr = "/", &syscall.SysProcAttr{Credential: c.owner}
	return command
}

// Start returns once the server has recovered.
func (c *cluster) Start() {
	c.process = startProcess(c.t, c.program("postgres", "-h", "", "-k", c.folder, "-c", "log_min_error_statement=panic"))
	c.t.Cleanup(func() { c.End(syscall.SIGQUIT) }) // a kill would leave its children behind
	c.Await("ready to accept connections")
}

// End takes SIGINT for a fast shutdown, or SIGQUIT for one that writes nothing and needs crash recovery.
func (c *cluster) End(how syscall.Signal) {
	if err := c.command.Process.Signal(how); err != nil && !errors.Is(err, os.ErrProcessDone) {
		c.t.Fatal(err)
	}
	c.Wait()
}
