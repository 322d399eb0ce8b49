// Package people is a bot's directory: the names, departments and time zones of those who talk to it.
// It asks the platform in the background, so that a slow platform holds no request up for longer than [MaxWait].
package people

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/store"
)

const (
	// profileLife is how long a profile is used before the person's next request has it refreshed.
	profileLife = 24 * time.Hour
	// namelessProfileLife is profileLife for a profile whose name the platform did not give.
	namelessProfileLife = 10 * time.Minute
	// maxNameLength is how many characters of a name are kept.
	maxNameLength = 100
)

// Directory keeps the stored profiles of one bot's people up to date.
type Directory struct {
	// Departments says which departments a person belongs to, for the purpose of rights.
	Departments *Departments

	bot     chat.BotID
	adapter chat.Adapter
	store   *store.Store
	log     *zap.Logger

	names           lookupGroup[chat.UserID, string]
	departmentNames lookupGroup[chat.UserID, []string]
	chatNames       lookupGroup[chat.ChatID, string]
	// departmentRetries holds the people whose latest look-up of department names is in progress or has failed temporarily.
	departmentRetries retrySchedule

	// learning runs the look-ups of names for operators, each under a number of its own. lastLearning is the latest such number.
	learning     lookupGroup[int64, struct{}]
	lastLearning atomic.Int64
	// Names have been learned up to this inbox item and this rating. Only scan uses them, and never twice at once.
	scannedItem   int64
	scannedRating int64
}

// NewDirectory returns the directory of the people whom an adapter serves. Stop it before the store is closed.
func NewDirectory(bot chat.BotID, adapter chat.Adapter, db *store.Store, log *zap.Logger) *Directory {
	return &Directory{Departments: newDepartments(adapter, log), bot: bot, adapter: adapter, store: db, log: log}
}

// Stop ends the look-ups that are in progress, and waits for them.
func (d *Directory) Stop() {
	d.names.stop()
	d.departmentNames.stop()
	d.chatNames.stop()
	d.learning.stop()
	d.Departments.lookups.stop()
}

// Forget ends the look-ups of a person, so that none of them stores a profile that is about to be erased.
func (d *Directory) Forget(person chat.UserID) {
	d.names.cancel(person)
	d.departmentNames.cancel(person)
	d.departmentRetries.remove(person)
	d.Departments.forget(person)
}

// WouldWait reports whether [Directory.Await] would wait for the platform before it describes a person with this profile.
func (d *Directory) WouldWait(person chat.Person, profile store.Profile) bool {
	_, hasNames := d.adapter.(chat.Namer)
	return hasNames && isOnPlatform(person) && profile.LookedUp.IsZero()
}

// isOnPlatform reports whether a sender is someone whom the platform can be asked about.
func isOnPlatform(person chat.Person) bool {
	return person.ID != "" && !person.ID.IsOperator() && !person.IsBot
}

// Asker returns the stored profile of a person who makes a request, and has it refreshed in the background if that is due.
func (d *Directory) Asker(ctx context.Context, person chat.Person) (store.Profile, error) {
	profile, err := d.store.Read(ctx).Profile(d.bot, person.ID)
	if err != nil {
		return profile, err
	}
	d.refreshIfDue(person, profile)
	return profile, nil
}

// RefreshIfDue has a profile that the caller has read refreshed in the background, if it is missing or old.
func (d *Directory) RefreshIfDue(person chat.Person, profile store.Profile) {
	d.refreshIfDue(person, profile)
}

// Await returns people's profiles. It waits until the deadline for those who have never been looked
// up, and has old profiles refreshed in the background. A profile that cannot be read is empty.
func (d *Directory) Await(ctx context.Context, deadline time.Time, people ...chat.Person) map[chat.UserID]store.Profile {
	profiles := map[chat.UserID]store.Profile{}
	awaited := map[chat.UserID]*refresh{}
	for _, person := range people {
		if _, seen := profiles[person.ID]; seen {
			continue
		}
		profile := d.Stored(ctx, person.ID)
		profiles[person.ID] = profile
		r := d.refreshIfDue(person, profile)
		if r != nil && d.WouldWait(person, profile) {
			awaited[person.ID] = r
		}
	}
	if len(awaited) == 0 {
		return profiles
	}
	waitCtx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	for person, r := range awaited {
		profile := profiles[person]
		if name, err := r.name.wait(waitCtx); err == nil {
			profile.Name = cmp.Or(name, profile.Name)
			profile.LookedUp = d.store.Now()
		}
		if departments, err := r.departments.wait(waitCtx); err == nil {
			profile.Departments = departments
		}
		profiles[person] = profile
	}
	return profiles
}

// Stored returns a person's profile without asking the platform. A profile that cannot be read is empty.
func (d *Directory) Stored(ctx context.Context, person chat.UserID) store.Profile {
	profile, err := d.store.Read(ctx).Profile(d.bot, person)
	if err != nil && ctx.Err() == nil {
		d.log.Warn("cannot read a person's profile", zap.Error(err))
	}
	return profile
}

// A refresh is the look-ups of one person's profile. Each ends once its outcome is stored.
type refresh struct {
	name        *lookup[string]
	departments *lookup[[]string]
}

// refreshIfDue starts and returns the look-ups of a person whose profile is missing or old.
// Otherwise it returns nil, and only repeats a look-up of departments that has failed temporarily.
func (d *Directory) refreshIfDue(person chat.Person, profile store.Profile) *refresh {
	_, hasNames := d.adapter.(chat.Namer)
	canLearn := isOnPlatform(person) && (hasNames || person.Name != "")
	if !canLearn {
		return nil
	}
	if !d.isDue(profile.Name, profile.LookedUp) {
		if d.departmentRetries.isDue(person.ID) {
			d.lookUpDepartments(person.ID, profile)
		}
		return nil
	}
	name := d.names.start(person.ID, func(ctx context.Context) (string, error) { return d.refreshName(ctx, person) })
	return &refresh{name: name, departments: d.lookUpDepartments(person.ID, profile)}
}

// lookUpDepartments starts to refresh the names of a person's departments.
// It schedules a retry first, because the look-up may not even start. Success or a refusal cancels the retry.
func (d *Directory) lookUpDepartments(person chat.UserID, profile store.Profile) *lookup[[]string] {
	d.departmentRetries.add(person)
	return d.departmentNames.start(person, func(ctx context.Context) ([]string, error) {
		names, err := d.refreshDepartmentNames(ctx, profile)
		if err == nil || errors.Is(err, chat.ErrRefused) {
			d.departmentRetries.remove(person)
		}
		return names, err
	})
}

// refreshName stores a person's name. It records a failed look-up too, so that their next request does not wait again.
func (d *Directory) refreshName(ctx context.Context, person chat.Person) (string, error) {
	name := person.Name
	if namer, ok := d.adapter.(chat.Namer); ok {
		found, err := namer.NameOf(ctx, person.ID)
		if err != nil {
			d.log.Debug("cannot look up a name", zap.Error(err))
		}
		name = cmp.Or(found, name)
	}
	name = CleanName(name)
	return name, d.save(ctx, func(tx *store.Tx) error { return tx.SaveName(d.bot, person.ID, name) })
}

func (d *Directory) refreshDepartmentNames(ctx context.Context, profile store.Profile) ([]string, error) {
	namer, ok := d.adapter.(chat.DepartmentNamer)
	if !ok {
		return profile.Departments, nil
	}
	names, err := namer.DepartmentNames(ctx, profile.Person)
	if err != nil {
		d.log.Debug("cannot look up the names of a person's departments", zap.Error(err))
		return nil, err
	}
	for i, name := range names {
		names[i] = CleanName(name)
	}
	if slices.Equal(names, profile.Departments) {
		return names, nil
	}
	return names, d.save(ctx, func(tx *store.Tx) error { return tx.SaveDepartmentNames(d.bot, profile.Person, names) })
}

func (d *Directory) save(ctx context.Context, write func(*store.Tx) error) error {
	err := d.store.Write(ctx, write)
	if err != nil && ctx.Err() == nil {
		d.log.Warn("cannot store a person's profile", zap.Error(err))
	}
	return err
}

// LookUpChatName starts to look up a group's name. The function that it returns waits for the name until
// the deadline, and returns "" if it is late. The adapter caches names, so a late one serves the next request.
func (d *Directory) LookUpChatName(ctx context.Context, deadline time.Time, id chat.ChatID) (await func() string) {
	namer, ok := d.adapter.(chat.ChatNamer)
	if !ok {
		return func() string { return "" }
	}
	l := d.chatNames.start(id, func(ctx context.Context) (string, error) { return namer.ChatName(ctx, id) })
	return func() string {
		ctx, cancel := context.WithDeadline(ctx, deadline)
		defer cancel()
		name, _ := l.wait(ctx) // the request goes ahead without the name
		return name
	}
}

// CleanName puts a name on one line and limits its length. People choose their names, so a name can hold anything.
func CleanName(name string) string {
	runes := []rune(strings.Join(strings.Fields(name), " "))
	if len(runes) > maxNameLength {
		return string(runes[:maxNameLength-1]) + "…"
	}
	return string(runes)
}

// Zone returns the time zone that a person chose, or else the gateway's.
func Zone(profile store.Profile) *time.Location {
	if profile.Zone == "" {
		return time.Local
	}
	zone, err := time.LoadLocation(profile.Zone)
	if err != nil {
		return time.Local
	}
	return zone
}
