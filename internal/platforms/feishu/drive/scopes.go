package drive

// The scopes of this package's calls.
const (
	ScopeDocumentRead    = "docx:document:readonly"
	ScopeDocumentCreate  = "docx:document:create"
	ScopeDocumentWrite   = "docx:document:write_only"
	ScopeDocumentConvert = "docx:document.block:convert"
	ScopeCommentRead     = "docs:document.comment:read"
	ScopeCommentCreate   = "docs:document.comment:create"
	ScopeSearch          = "search:docs:read"
	ScopeMetadata        = "drive:drive.metadata:readonly"
	ScopeDownload        = "drive:file:download"
	ScopeFolderList      = "space:document:retrieve"
	ScopeTranscript      = "minutes:minutes.transcript:export"
	ScopeNames           = "contact:user.basic_profile:readonly"
	ScopeNodeRead        = "wiki:node:read"
	ScopeNodeList        = "wiki:node:retrieve"
	ScopeNodeCreate      = "wiki:node:create"
	ScopeSpaceList       = "wiki:space:retrieve"
	ScopeSheetMetadata   = "sheets:spreadsheet.meta:read"
	ScopeSheetRead       = "sheets:spreadsheet:read"
	ScopeSheetWrite      = "sheets:spreadsheet:write_only"
	ScopeBaseRead        = "base:app:read"
	ScopeTableList       = "base:table:read"
	ScopeFieldList       = "base:field:read"
	ScopeRecordSearch    = "base:record:retrieve"
	ScopeRecordCreate    = "base:record:create"
	ScopeRecordUpdate    = "base:record:update"
)

// ReadScopes returns the scopes that [Client.Read] needs for a thing of this type. A wiki node also
// needs those of what it holds, and a document those of the tables in it.
func (t Type) ReadScopes() []string {
	switch t {
	case Docx:
		return []string{ScopeDocumentRead, ScopeNames}
	case Sheet:
		return []string{ScopeSheetMetadata, ScopeSheetRead}
	case Bitable:
		return []string{ScopeBaseRead, ScopeTableList, ScopeFieldList, ScopeRecordSearch}
	case File:
		return []string{ScopeMetadata, ScopeDownload}
	case Minutes:
		return []string{ScopeTranscript}
	case Wiki:
		return []string{ScopeNodeRead}
	case Space:
		return []string{ScopeNodeList}
	case Folder:
		return []string{ScopeFolderList}
	default:
		return nil
	}
}
