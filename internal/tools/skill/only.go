package skill

import "slices"

// Only returns a library with the named skills, and the names that no skill has.
// It also keeps the unlisted skills that those refer to, which serve only as parts of others.
func (l Library) Only(names []string) (only Library, missing []string) {
	kept := map[string]bool{}
	var keep func(Skill)
	keep = func(s Skill) {
		kept[s.Name] = true
		for _, other := range l.Skills {
			if other.Unlisted && !kept[other.Name] && s.mentions(other) {
				keep(other)
			}
		}
	}
	for _, name := range names {
		if s, found := l.find(name); found {
			keep(s)
		} else {
			missing = append(missing, name)
		}
	}
	only.Skills = slices.DeleteFunc(slices.Clone(l.Skills), func(s Skill) bool { return !kept[s.Name] })
	return only, missing
}
