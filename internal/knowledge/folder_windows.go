package knowledge

import "io/fs"

// identityOf tells no folders apart. It need not, since on Windows a drive that is not mounted fails to open.
func identityOf(fs.FileInfo) folderIdentity { return folderIdentity{} }
