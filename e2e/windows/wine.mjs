// Loaded into Node.js to get round two faults of Wine.
import fs from 'node:fs/promises';
import { Socket } from 'node:net';

// Wine reports a symbolic link as made, and makes none. A hard link stands in for it.
fs.symlink = fs.link;

// Node.js ends a pipe by flushing it on another thread, and Wine's server crashes if it is closed meanwhile.
const end = Socket.prototype._final;
Socket.prototype._final = function (done) {
  if (this._handle?.constructor.name !== 'Pipe') return end.call(this, done);
  this.once('finish', () => this.destroy());
  done();
};
