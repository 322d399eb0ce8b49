package workspace

import (
	"fmt"
	"math"
	"path/filepath"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// DiskConfig holds the limits on what workspaces may take of a disk. Zero turns a limit off.
type DiskConfig struct {
	// ReserveMB is the free space that only the database may use. On a small disk it is a quarter of the disk at most.
	ReserveMB int `mapstructure:"reserve_mb" default:"512" min:"0" max:"100000000"`
	// WorkspaceQuotaMB is the most that a conversation's private workspace may hold.
	WorkspaceQuotaMB int `mapstructure:"workspace_quota_mb" default:"2048" min:"0" max:"100000000"`
	// SharedWorkspaceQuotaMB is the most that an agent's shared workspace may hold.
	SharedWorkspaceQuotaMB int `mapstructure:"shared_workspace_quota_mb" default:"51200" min:"0" max:"100000000"`
}

// A DiskLimit is one of the limits on writing. It is also a metric label.
type DiskLimit string

// The limits on writing.
const (
	Reserve DiskLimit = "reserve"
	Quota   DiskLimit = "quota"
)

// FullError reports a write that a limit refused. Its text is fit for a model to read.
type FullError struct {
	Limit   DiskLimit
	QuotaMB int // set if Limit is Quota
}

func (e *FullError) Error() string {
	if e.Limit == Reserve {
		return "the server's disk is nearly full, which only the operator can mend"
	}
	return fmt.Sprintf("the workspace would hold more than its quota of %d MB; delete or empty files that are no longer needed", e.QuotaMB)
}

// Disk keeps writes to workspaces within their quotas and out of the database's reserve.
// It is safe for concurrent use. A nil Disk has no limits.
type Disk struct {
	config      DiskConfig
	privateRoot string
	refusals    *prometheus.CounterVec
	// space returns the free and total bytes of the disk that holds a path.
	space func(path string) (free, total int64, err error)

	mu     sync.Mutex
	usages map[string]*usage // by workspace
}

// NewDisk returns the limits for the private workspaces under privateRoot, and for shared ones elsewhere.
func NewDisk(config DiskConfig, privateRoot string, r prometheus.Registerer) *Disk {
	d := &Disk{config: config, privateRoot: privateRoot, space: diskSpace, usages: map[string]*usage{}}
	metrics := promauto.With(r)
	d.refusals = metrics.NewCounterVec(prometheus.CounterOpts{
		Name: "gatewayd_disk_refusals_total", Help: "Writes refused and commands stopped, by the limit that they met.",
	}, []string{"limit"})
	d.refusals.WithLabelValues(string(Reserve))
	d.refusals.WithLabelValues(string(Quota))
	metrics.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "gatewayd_disk_room_bytes", Help: "Free space on the disk of data_dir, less the database's reserve.",
	}, func() float64 { return float64(d.aboveReserve(d.dataDir())) })
	return d
}

func (d *Disk) dataDir() string { return filepath.Dir(d.privateRoot) }

// Open is like the function [Open]. Writes through the result's Replace and ReplaceFunc keep to the limits.
func (d *Disk) Open(path string) (Dir, error) {
	dir, err := Open(path)
	dir.disk = d
	return dir, err
}

// CheckReserve returns a [*FullError] if size more bytes in the data directory would reach into the reserve.
func (d *Disk) CheckReserve(size int64) error {
	if d != nil && d.aboveReserve(d.dataDir()) < size {
		return d.refuse(Reserve, "")
	}
	return nil
}

// PrivateQuota returns the bytes that a conversation's private workspace may hold, or zero if there is no limit.
func (d *Disk) PrivateQuota() int64 {
	if d == nil {
		return 0
	}
	return int64(d.config.WorkspaceQuotaMB) << 20
}

// aboveReserve returns how much can be written at path before the reserve is reached. It is negative within the reserve.
// A disk that does not tell its size has no reserve.
func (d *Disk) aboveReserve(path string) int64 {
	free, total, err := d.space(path)
	if err != nil || total == 0 {
		return math.MaxInt64
	}
	return free - min(int64(d.config.ReserveMB)<<20, total/4)
}

// quotaMB returns the quota of the workspace at path, or zero if it has none.
func (d *Disk) quotaMB(path string) int {
	if below, err := filepath.Rel(d.privateRoot, path); err == nil && filepath.IsLocal(below) {
		return d.config.WorkspaceQuotaMB
	}
	return d.config.SharedWorkspaceQuotaMB
}

// refuse counts a refusal in the workspace at path, and returns its error.
func (d *Disk) refuse(limit DiskLimit, path string) error {
	d.refusals.WithLabelValues(string(limit)).Inc()
	if limit == Reserve {
		return &FullError{Limit: Reserve}
	}
	return &FullError{Limit: Quota, QuotaMB: d.quotaMB(path)}
}
