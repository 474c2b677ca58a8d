// A FUSE file system that keeps a name's case and ignores it in look-ups, as macOS's default disk does.
// It passes every call on to a backing folder. Usage: nocase BACKING -s MOUNT_POINT
#define FUSE_USE_VERSION 31
#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <fuse.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

typedef struct fuse_file_info File;

static const char *backing;
static struct fuse_config *settings;

// Appends `/name` to `path`, spelt as the entry that is already there, if there is one.
static void append_name(char *path, const char *name) {
  char *end = path + strlen(path);
  struct stat stats;
  strcpy(stpcpy(end, "/"), name);
  if (lstat(path, &stats) == 0) return;
  *end = 0;
  DIR *folder = opendir(path);
  *end = '/';
  if (!folder) return;
  for (struct dirent *entry; (entry = readdir(folder));) {
    if (strcasecmp(entry->d_name, name) == 0) strcpy(end + 1, entry->d_name);
  }
  closedir(folder);
}

static char *resolve(const char *path, char *out) {
  // libfuse renames an open file that is deleted or replaced, so that fstat still works. No folder may show it.
  const char *last = strrchr(path, '/');
  if (strncmp(last, "/.fuse_hidden", 13) == 0) {
    sprintf(out, "%s/..%s", backing, last);
    return out;
  }
  char *rest, *names = strdupa(path);
  strcpy(out, backing);
  for (char *name = strtok_r(names, "/", &rest); name; name = strtok_r(NULL, "/", &rest)) append_name(out, name);
  return out;
}

#define REAL(path) resolve(path, (char[2 * PATH_MAX]){0})

static int status(long result) { return result < 0 ? -errno : 0; }
static int count(long result) { return result < 0 ? -errno : result; }

static void *do_init(struct fuse_conn_info *connection, struct fuse_config *config) {
  config->use_ino = config->nullpath_ok = 1;
  // The kernel would cache each spelling of a name as a file of its own.
  config->entry_timeout = config->attr_timeout = config->negative_timeout = 0;
  settings = config;
  return NULL;
}

static int do_getattr(const char *path, struct stat *stats, File *file) {
  if (file) return status(fstat(file->fh, stats));
  const char *real = REAL(path);
  int result = status(lstat(real, stats));
  // Looking up every folder of every path makes tests five times slower, so one in its own spelling is cached.
  settings->entry_timeout = result == 0 && S_ISDIR(stats->st_mode) && strcmp(real + strlen(backing), path) == 0;
  return result;
}

static int do_readlink(const char *path, char *buffer, size_t size) {
  ssize_t length = readlink(REAL(path), buffer, size - 1);
  if (length >= 0) buffer[length] = 0;
  return status(length);
}

static int do_create(const char *path, mode_t mode, File *file) {
  int fd = open(REAL(path), file->flags, mode);
  file->fh = fd;
  return status(fd);
}

static int do_readdir(const char *path, void *buffer, fuse_fill_dir_t fill, off_t offset, File *file,
                      enum fuse_readdir_flags flags) {
  DIR *folder = fdopendir(dup(file->fh));
  if (!folder) return -errno;
  rewinddir(folder);
  for (struct dirent *entry; (entry = readdir(folder));) {
    fill(buffer, entry->d_name, &(struct stat){.st_ino = entry->d_ino, .st_mode = DTTOIF(entry->d_type)}, 0, 0);
  }
  return status(closedir(folder));
}

static int do_rename(const char *from, const char *to, unsigned flags) {
  char *destination = REAL(to);
  // A rename that changes only the case resolves to its own source, so give it the new spelling.
  if (strcasecmp(from, to) == 0) strcpy(strrchr(destination, '/'), strrchr(to, '/'));
  return flags ? -EINVAL : status(rename(REAL(from), destination));
}

static int do_chmod(const char *path, mode_t mode, File *file) {
  return status(file ? fchmod(file->fh, mode) : chmod(REAL(path), mode));
}

static int do_chown(const char *path, uid_t user, gid_t group, File *file) {
  return status(file ? fchown(file->fh, user, group) : lchown(REAL(path), user, group));
}

static int do_truncate(const char *path, off_t size, File *file) {
  return status(file ? ftruncate(file->fh, size) : truncate(REAL(path), size));
}

static int do_utimens(const char *path, const struct timespec times[2], File *file) {
  return status(file ? futimens(file->fh, times) : utimensat(AT_FDCWD, REAL(path), times, AT_SYMLINK_NOFOLLOW));
}

static int do_read(const char *path, char *buffer, size_t size, off_t offset, File *file) {
  return count(pread(file->fh, buffer, size, offset));
}

static int do_write(const char *path, const char *buffer, size_t size, off_t offset, File *file) {
  return count(pwrite(file->fh, buffer, size, offset));
}

static int do_open(const char *path, File *file) { return do_create(path, 0, file); }
static int do_release(const char *path, File *file) { return status(close(file->fh)); }
static int do_mkdir(const char *path, mode_t mode) { return status(mkdir(REAL(path), mode)); }
static int do_mknod(const char *path, mode_t mode, dev_t device) { return status(mknod(REAL(path), mode, device)); }
static int do_unlink(const char *path) { return status(unlink(REAL(path))); }
static int do_rmdir(const char *path) { return status(rmdir(REAL(path))); }
static int do_symlink(const char *target, const char *path) { return status(symlink(target, REAL(path))); }
static int do_link(const char *from, const char *to) { return status(link(REAL(from), REAL(to))); }
static int do_statfs(const char *path, struct statvfs *stats) { return status(statvfs(backing, stats)); }

static const struct fuse_operations operations = {
    .init = do_init,       .getattr = do_getattr, .readlink = do_readlink, .statfs = do_statfs,
    .opendir = do_open,    .readdir = do_readdir, .releasedir = do_release,
    .mkdir = do_mkdir,     .mknod = do_mknod,     .unlink = do_unlink,     .rmdir = do_rmdir,
    .symlink = do_symlink, .link = do_link,       .rename = do_rename,
    .chmod = do_chmod,     .chown = do_chown,     .truncate = do_truncate, .utimens = do_utimens,
    .create = do_create,   .open = do_open,       .read = do_read,         .write = do_write,
    .release = do_release,
};

int main(int argc, char **argv) {
  backing = argv[1];
  argv[1] = argv[0];
  umask(0);
  return fuse_main(argc - 1, argv + 1, &operations, NULL);
}
